//! Which thread a set's frames belong to.

use kymo_model::{FrameSetId, Span, Time, TrackId, TrackKind};
use kymo_store::zones::ZonePage;
use kymo_store::{Selection, Table, Trace};
use rustc_hash::FxHashMap;

use super::population::Instance;

const FRAMES_LOOKED_AT: usize = 5;
/// The process's first thread is taken if its zones fit the frames this well, or nearly as well as the best's.
const GOOD_FIT_NS: u64 = 20_000;

/// How one track's zones lie around one frame's ends.
#[derive(Clone, Copy)]
struct Fit {
    /// The least distance from either end to a zone's begin or end.
    nearest: u64,
    /// How far the ends lie inside zones.
    straddled: u64,
}

/// Some sources do not say who marks a frame. That thread's zones begin or end right at the marks, and do not cross them.
pub fn find(trace: &Trace, set: FrameSetId, frames: &[Instance]) -> Option<TrackId> {
    let catalog = trace.catalog();
    if let Some(&track) = catalog.frame_tracks.get(&set) {
        return Some(track);
    }
    let pid = catalog.frame_sets[set].pid;
    let threads = || {
        let own = catalog.tracks.iter().filter(move |(_, track)| track.pid == pid && track.lane_of.is_none());
        own.filter(|(_, track)| matches!(track.kind, TrackKind::Thread | TrackKind::Fiber))
    };
    let first_thread = threads().min_by_key(|(_, track)| track.tid != Some(pid)).map(|(id, _)| id);
    let mut misfits: FxHashMap<TrackId, Vec<u64>> = FxHashMap::default();
    let frames = &frames[..frames.len().min(FRAMES_LOOKED_AT)];
    for frame in frames {
        for (track, fit) in fits(trace, &Selection { span: frame.span, keys: threads().map(|(id, _)| id).collect() }) {
            misfits.entry(track).or_default().push(fit.nearest.saturating_add(fit.straddled));
        }
    }
    let median = |(track, mut misfits): (TrackId, Vec<u64>)| {
        misfits.sort_unstable();
        Some((*misfits.get(frames.len() / 2)?, track))
    };
    let medians: Vec<(u64, TrackId)> = misfits.into_iter().filter_map(median).collect();
    let Some(&(least, best)) = medians.iter().min() else { return first_thread };
    let is_good = |misfit: u64| misfit <= GOOD_FIT_NS.max(least.saturating_mul(2));
    first_thread
        .filter(|&first| medians.iter().any(|&(misfit, track)| track == first && is_good(misfit)))
        .or(Some(best))
}

fn fits(trace: &Trace, selection: &Selection) -> FxHashMap<TrackId, Fit> {
    let (frame, mut fits) = (selection.span, FxHashMap::<TrackId, Fit>::default());
    let ends: [Time; 2] = [frame.start, frame.end];
    for end in ends {
        // The pages around each end are enough, and a frame may have very many between.
        let reach = (frame.duration() / 8) as Time;
        let near = Selection { span: Span::new(end - reach, end + reach), ..selection.clone() };
        trace.visit_pages(trace.roots(Table::ZONES), &near, |page: &ZonePage| {
            for run in page.selected_runs(&near) {
                let zones = run.zones.iter().filter(|zone| !zone.is_continued() && near.span.overlaps(zone.span()));
                for zone in zones.filter(|zone| !(zone.start < frame.start && frame.end < zone.end)) {
                    let fit = fits.entry(run.track()).or_insert(Fit { nearest: u64::MAX, straddled: 0 });
                    let distance = zone.start.abs_diff(end).min(zone.end.abs_diff(end));
                    fit.nearest = fit.nearest.min(distance);
                    fit.straddled = fit.straddled.max(if zone.span().contains(end) { distance } else { 0 });
                }
            }
        });
    }
    fits
}
