//! Stacks and their weights: from the timer's samples, or from zones by their self time.

mod folded;
mod pprof;

use std::io::{self, BufWriter, Write};

use kymo_analysis::paths::{self, CallTree};
use kymo_analysis::timeline::slices;
use kymo_analysis::{StatsQuery, samples, stats};
use kymo_model::event::{Event, Flow};
use kymo_model::system::{CoreStay, Sample};
use kymo_model::{Frame, Message, PlotPoint, Span};
use kymo_store::{Selection, Table, Trace, WithFields};
use rustc_hash::FxHashMap;

pub use self::folded::folded;
pub use self::pprof::pprof;
use crate::calls::{Calls, Node, Routine};
use crate::omissions::count_rows;
use crate::{Omissions, Options, Report};

/// Once a profile holds this many paths of zones, they are written and forgotten. Readers add up a path's samples.
const MOST_PATHS: usize = 1 << 20;

/// What one stack stands for.
#[derive(Clone, Copy, Default)]
struct Weight {
    /// Samples, or zones.
    count: u64,
    ns: u64,
}

/// The part of a profile that has not been written yet.
#[derive(Default)]
pub struct Profile<'a> {
    /// How many of the routines an earlier part had, if there was one.
    written_routines: Option<usize>,
    calls: Calls<'a>,
    /// By node.
    weights: Vec<Weight>,
    is_of_zones: bool,
    period_ns: Option<u64>,
    span: Span,
    origin_unix_ns: Option<i64>,
}

impl<'a> Profile<'a> {
    /// Gives how many there are.
    fn add_samples(&mut self, trace: &'a Trace, selection: &Selection) -> u64 {
        let mut counts: Vec<_> = samples::stack_counts(trace, selection, false).into_iter().collect();
        counts.sort_unstable();
        self.period_ns = samples::period_ns(trace.catalog());
        for &((_, stack), count) in &counts {
            let node = self.calls.stack(trace.catalog(), stack);
            self.weights.resize(self.calls.nodes.len(), Weight::default());
            let weight = &mut self.weights[node as usize];
            weight.count += count;
            weight.ns = weight.count.saturating_mul(self.period_ns.unwrap_or(0));
        }
        counts.iter().map(|(_, count)| count).sum()
    }

    fn add_zones(&mut self, trace: &'a Trace, selection: &Selection) {
        let (CallTree { paths, costs }, mut routines) = (paths::call_tree(trace, selection), FxHashMap::default());
        let mut nodes = vec![None];
        for ((parent, id), cost) in (1..).map_while(|path| paths.step(path)).zip(&costs[1..]) {
            let routine = *routines.entry(id).or_insert_with(|| {
                let site = &trace.catalog().sites[id];
                self.calls.routine(Routine { name: site.name.as_str().into(), file: &site.file, line: site.line })
            });
            let node = self.calls.node(Node { caller: nodes[parent], routine });
            nodes.push(Some(node));
            self.weights.resize(self.calls.nodes.len(), Weight::default());
            let Weight { count, ns } = &mut self.weights[node as usize];
            (*count, *ns) = (*count + cost.calls, ns.saturating_add(cost.self_ns));
        }
    }

    fn start_next_part(&mut self) {
        self.written_routines = Some(self.calls.routines.len());
        self.calls.forget_nodes();
        self.weights.clear();
    }
}

fn has_timer_samples(trace: &Trace) -> bool {
    let mut page = Vec::<Sample>::new();
    trace.walk(trace.roots(Table::SAMPLES), &Selection::all(), |_| false).any(|entry| {
        trace.read_page(&entry, &mut page);
        page.iter().any(|sample| !sample.blocking)
    })
}

type Writer = fn(&Profile<'_>, &mut Omissions, &mut dyn Write) -> io::Result<()>;

pub fn write(trace: &Trace, options: Options, writer: Writer, out: &mut dyn Write) -> io::Result<Report> {
    let (span, selection, mut left_out) = (options.span, Selection::during(options.span), Omissions::default());
    let mut profile = Profile {
        is_of_zones: options.prefers_zones || !has_timer_samples(trace),
        span: span.intersection(trace.span()),
        origin_unix_ns: trace.catalog().origin_unix_ns,
        ..Profile::default()
    };
    let mut out = BufWriter::with_capacity(1 << 16, out);
    if profile.is_of_zones {
        for (slice, _) in slices(trace, &[Table::ZONES], &selection) {
            if profile.weights.len() >= MOST_PATHS {
                writer(&profile, &mut left_out, &mut out)?;
                profile.start_next_part();
            }
            // A tree ends just before its span's end, where the next slice starts.
            profile.add_zones(trace, &Selection::during(Span::new(slice.start, span.end.min(slice.end + 1))));
        }
        left_out.add_rows::<Sample>("samples", trace, span);
    } else {
        let timed = profile.add_samples(trace, &selection);
        left_out.add("stacks at blocking", count_rows::<Sample>(trace, span).saturating_sub(timed));
        let zones = stats(trace, &StatsQuery { span, ..StatsQuery::default() });
        left_out.add("zones", zones.incomplete + zones.rows.iter().map(|row| row.count).sum::<u64>());
    }
    left_out.add_rows::<WithFields<Event>>("events", trace, span);
    left_out.add_rows::<Flow>("flows", trace, span);
    left_out.add_rows::<Frame>("frames", trace, span);
    left_out.add_rows::<PlotPoint>("plot points", trace, span);
    left_out.add_rows::<Message>("messages", trace, span);
    left_out.add_rows::<CoreStay>("stays on cores", trace, span);
    left_out.add_unheld(trace, span);

    writer(&profile, &mut left_out, &mut out)?;
    out.flush().map(|()| Report { left_out, shift: 0 })
}
