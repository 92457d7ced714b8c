//! Gives out ids, and tells the store what they stand for.

use kymo_model::catalog::MAX_SITES;
use kymo_model::system::Pool;
use kymo_model::{
    FrameSet, FrameSetId, LockId, NameId, Plot, PlotId, PlotStyle, PoolId, Series, Site, SiteId, TrackId,
};
use kymo_store::{Definition, Writer};
use rustc_hash::FxHashMap;

/// The site that all share once there are too many.
pub const OVERFLOW_SITE: SiteId = SiteId(MAX_SITES as u32 - 1);

/// Names that are unique within a process, with ids that are unique in the trace.
#[derive(Default)]
struct PerProcess {
    ids: FxHashMap<u64, FxHashMap<String, u32>>,
    count: u32,
}

impl PerProcess {
    fn id(&mut self, pid: u64, name: &str, define: impl FnOnce(u32)) -> u32 {
        let ids = self.ids.entry(pid).or_default();
        ids.get(name).copied().unwrap_or_else(|| {
            let id = self.count;
            self.count += 1;
            ids.insert(name.to_owned(), id);
            define(id);
            id
        })
    }
}

#[derive(Default)]
pub struct Names {
    site_ids: FxHashMap<Site, SiteId>,
    site_count: u32,
    keys: PerProcess,
    plot_ids: PerProcess,
    plots: Vec<Plot>,
    frame_set_ids: PerProcess,
    frame_tracks: FxHashMap<FrameSetId, Option<TrackId>>,
    pool_ids: PerProcess,
    lock_count: u32,
}

impl Names {
    pub fn reserve_site(&mut self, writer: &mut Writer) -> SiteId {
        if self.site_count == OVERFLOW_SITE.0 {
            writer.define(Definition::Site(OVERFLOW_SITE, Site { name: "(other sites)".into(), ..Site::default() }));
        }
        self.site_count = (self.site_count + 1).min(MAX_SITES as u32);
        SiteId(self.site_count - 1)
    }

    pub fn define_site(&self, writer: &mut Writer, id: SiteId, site: Site) {
        if id != OVERFLOW_SITE {
            writer.define(Definition::Site(id, site));
        }
    }

    pub fn site(&mut self, writer: &mut Writer, site: &Site) -> SiteId {
        self.site_ids.get(site).copied().unwrap_or_else(|| {
            let id = self.reserve_site(writer);
            if id != OVERFLOW_SITE {
                self.site_ids.insert(site.clone(), id);
                self.define_site(writer, id, site.clone());
            }
            id
        })
    }

    pub fn key(&mut self, writer: &mut Writer, name: &str) -> NameId {
        NameId(self.keys.id(0, name, |id| writer.define(Definition::Name(NameId(id), name.to_owned()))))
    }

    pub fn plot(&mut self, writer: &mut Writer, pid: u64, name: &str) -> PlotId {
        PlotId(self.plot_ids.id(pid, name, |id| {
            let plot = self.plots.push_mut(Plot { name: name.to_owned(), pid, style: PlotStyle::default() });
            writer.define(Definition::Plot(PlotId(id), plot.clone()));
        }))
    }

    pub fn plot_name(&self, id: PlotId) -> &str {
        &self.plots[id.0 as usize].name
    }

    pub fn style_plot(&mut self, writer: &mut Writer, id: PlotId, style: PlotStyle) {
        let plot = &mut self.plots[id.0 as usize];
        if std::mem::replace(&mut plot.style, style) != style {
            writer.define(Definition::Plot(id, plot.clone()));
        }
    }

    pub fn pool(&mut self, writer: &mut Writer, pid: u64, name: &str) -> PoolId {
        PoolId(self.pool_ids.id(pid, name, |id| {
            writer.define(Definition::Pool(PoolId(id), Pool { name: name.to_owned(), pid }));
        }))
    }

    pub fn rename(&mut self, writer: &mut Writer, pid: u64, series: Series, name: String) {
        let (ids, id, definition) = match series {
            Series::Plot(id) => {
                let plot = &mut self.plots[id.0 as usize];
                plot.name.clone_from(&name);
                (&mut self.plot_ids, id.0, Definition::Plot(id, plot.clone()))
            }
            Series::FrameSet(id) => {
                (&mut self.frame_set_ids, id.0, Definition::FrameSet(id, FrameSet { name: name.clone(), pid }))
            }
            Series::Pool(id) => (&mut self.pool_ids, id.0, Definition::Pool(id, Pool { name: name.clone(), pid })),
        };
        ids.ids.entry(pid).or_default().entry(name).or_insert(id);
        writer.define(definition);
    }

    pub fn frame_marked_on(&mut self, writer: &mut Writer, set: FrameSetId, track: TrackId) {
        let known = self.frame_tracks.get(&set).copied();
        let only = Some(track).filter(|&track| known.is_none_or(|known| known == Some(track)));
        if known != Some(only) {
            self.frame_tracks.insert(set, only);
            writer.define(Definition::FrameTrack(set, only));
        }
    }

    pub fn next_lock(&mut self) -> LockId {
        self.lock_count += 1;
        LockId(self.lock_count - 1)
    }

    pub fn frame_set(&mut self, writer: &mut Writer, pid: u64, name: &str) -> FrameSetId {
        FrameSetId(self.frame_set_ids.id(pid, name, |id| {
            writer.define(Definition::FrameSet(FrameSetId(id), FrameSet { name: name.to_owned(), pid }));
        }))
    }
}
