//! The rows that a scan wants of one trace, and the pages that may hold them.

use std::ops::Range;
use std::sync::Arc;

use kymo_analysis::family::Stretch;
use kymo_model::{SiteId, Span, Time};
use kymo_store::zones::Run;
use kymo_store::{Entry, KeySet, Selection, Trace, Walk};

/// Conditions that every wanted row meets. Rows that meet them may still fail the query's own filter.
#[derive(Clone, Debug)]
pub struct Wanted {
    /// A row starts at or before this...
    pub starts_by: Time,
    /// ...and ends at or after this, which may be the later of the two.
    pub ends_from: Time,
    pub least_length: i64,
    pub keys: KeySet,
    /// Whether each site is wanted. Those past its end are.
    pub sites: Vec<bool>,
    /// A zone is in one of these. They are in order, and share no zone.
    pub stretches: Option<Vec<Stretch>>,
}

impl Wanted {
    /// The rows that overlap `span`.
    pub fn during(span: Span) -> Wanted {
        let (starts_by, ends_from) = (span.end, span.start);
        Wanted { starts_by, ends_from, least_length: 0, keys: KeySet::all(), sites: Vec::new(), stretches: None }
    }

    /// Keeps to some zones. Of stretches that overlap, one must hold the other.
    pub fn within(mut self, mut stretches: Vec<Stretch>) -> Wanted {
        stretches.sort_by_key(|stretch| (stretch.track, stretch.ordinals.start));
        stretches.dedup_by(|next, kept| {
            next.track == kept.track && kept.ordinals.contains(&next.ordinals.start) && kept.starts.covers(next.starts)
        });
        self.keys = stretches.iter().map(|stretch| stretch.track).filter(|track| self.keys.contains(track.0)).collect();
        Wanted { stretches: Some(stretches), ..self }
    }

    /// Whether a row with this span, or a page with it, may be wanted.
    #[inline]
    pub fn admits(&self, span: Span) -> bool {
        (span.start <= self.starts_by)
            & (span.end >= self.ends_from)
            & (span.end.wrapping_sub(span.start) >= self.least_length)
    }

    #[inline]
    pub fn has_site(&self, site: SiteId) -> bool {
        self.sites.get(site.0 as usize).is_none_or(|&is_wanted| is_wanted)
    }

    /// Visits the ranges of a run that lie in the stretches, in order and without overlap.
    pub fn visit_parts(&self, run: &Run<'_>, mut visit: impl FnMut(Range<usize>)) {
        let Some(stretches) = &self.stretches else { return visit(0..run.zones.len()) };
        let (track, mut done) = (run.track(), 0);
        let index = |ordinal: u64| ordinal.saturating_sub(run.head.first.ordinal).min(run.zones.len() as u64) as usize;
        let earlier = stretches.partition_point(|it| (it.track, it.starts.end) < (track, run.zones[0].start));
        for stretch in
            stretches[earlier..].iter().take_while(|it| it.track == track && index(it.ordinals.start) < run.zones.len())
        {
            let end =
                index(stretch.ordinals.end).min(run.zones.partition_point(|zone| zone.start <= stretch.starts.end));
            let start = index(stretch.ordinals.start).max(done);
            if start < end {
                visit(start..end);
                done = end;
            }
        }
    }

    fn touches(&self, entry: &Entry) -> bool {
        let holds = |stretch: &Stretch| stretch.starts.overlaps(entry.span()) && entry.keys().contains(stretch.track.0);
        self.admits(entry.span()) && self.stretches.as_ref().is_none_or(|stretches| stretches.iter().any(holds))
    }

    /// The entries of a table that may hold wanted rows: pages, or nodes that `serve`.
    fn entries<F: Fn(&Entry) -> bool>(
        self: &Arc<Self>,
        trace: &Arc<Trace>,
        table: kymo_store::Table,
        serves: F,
    ) -> impl Iterator<Item = Entry> + use<F> {
        let (wanted, trace) = (Arc::clone(self), Arc::clone(trace));
        let mut walk = Walk::new(trace.roots(table), &Selection { span: Span::ALL, keys: self.keys.clone() });
        std::iter::from_fn(move || {
            let mut next = || walk.next(&trace, |node| !wanted.touches(node) || serves(node));
            std::iter::from_fn(&mut next).find(|entry| wanted.touches(entry))
        })
    }

    pub fn pages(
        self: &Arc<Self>,
        trace: &Arc<Trace>,
        table: kymo_store::Table,
    ) -> impl Iterator<Item = Entry> + use<> {
        self.entries(trace, table, |_| false)
    }

    /// About how many rows those pages hold.
    pub fn rows_to_read(self: &Arc<Self>, trace: &Arc<Trace>, table: kymo_store::Table) -> u64 {
        let span = Span::new(self.ends_from, self.starts_by);
        let is_whole = |node: &Entry| self.stretches.is_none() && self.least_length <= 0 && span.covers(node.span());
        self.entries(trace, table, is_whole).fold(0, |rows, entry| rows.saturating_add(entry.rows()))
    }
}
