//! Where the samples fell.

use std::borrow::Cow;
use std::cmp::Reverse;

use kymo_model::code::Code;
use kymo_model::system::Sample;
use kymo_model::{Catalog, StackId, TrackId};
use kymo_store::{Selection, Table, Trace};
use rustc_hash::FxHashMap;

use crate::StatsQuery;
use crate::stats::{holds, selected_tracks};

/// How many of the selected samples have each track and stack: those taken at blocking, or else those by the timer.
pub fn stack_counts(trace: &Trace, selection: &Selection, blocking: bool) -> FxHashMap<(TrackId, StackId), u64> {
    let mut counts = FxHashMap::default();
    trace.visit_pages(trace.roots(Table::SAMPLES), selection, |page: &Vec<Sample>| {
        let is_wanted = |sample: &&Sample| {
            sample.blocking == blocking
                && selection.span.contains(sample.time)
                && selection.keys.contains(sample.track.0)
        };
        page.iter().filter(is_wanted).for_each(|sample| *counts.entry((sample.track, sample.stack)).or_default() += 1);
    });
    counts
}

/// A function, as far as it is known.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Function<'a> {
    /// Its name. Code with no symbol goes by its image, as `[libc.so.6]`.
    pub name: Cow<'a, str>,
    /// The executable or library, or empty.
    pub image: &'a str,
}

/// The functions that some code lies in, the innermost inlined one first. There is always one.
pub(crate) fn functions_at(code: &Code) -> impl Iterator<Item = Function<'_>> {
    let named = || code.lines.iter().map(|line| line.function.as_str()).filter(|name| !name.is_empty());
    let file_name = code.image.rsplit(['/', '\\']).next().filter(|name| !name.is_empty()).unwrap_or("unknown");
    let nameless = named().next().is_none().then(|| format!("[{}]", file_name.trim_matches(['[', ']'])).into());
    named().map(Cow::from).chain(nameless).map(|name| Function { name, image: &code.image })
}

/// The functions of a stack, innermost first, with inlined ones.
pub fn functions(catalog: &Catalog, stack: StackId) -> impl Iterator<Item = Function<'_>> {
    catalog.stack(stack).flat_map(functions_at)
}

/// One function's samples.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FunctionRow<'a> {
    /// Which function.
    pub function: Function<'a>,
    /// Those in which it was innermost.
    pub own: u64,
    /// Those in which it was anywhere, counted once each.
    pub total: u64,
}

/// The timer's samples, by function.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct SampleReport<'a> {
    /// By their own samples, the most first.
    pub rows: Vec<FunctionRow<'a>>,
    /// How many samples there are in all.
    pub samples: u64,
    /// The time that each stands for, if the source says.
    pub period_ns: Option<u64>,
}

/// Ranks the functions in the query's span and threads. Its filter is on their names.
pub fn by_function<'a>(trace: &'a Trace, query: &StatsQuery) -> SampleReport<'a> {
    let catalog = trace.catalog();
    let selection = Selection { span: query.span, keys: selected_tracks(catalog, query.thread.as_deref(), false) };
    let (mut rows, mut samples) = (Vec::<(FunctionRow<'a>, usize)>::new(), 0);
    let (mut numbers, mut by_code) = (FxHashMap::default(), FxHashMap::default());
    for (visit, ((_, stack), count)) in (1..).zip(stack_counts(trace, &selection, false)) {
        samples += count;
        for (depth, code) in catalog.calls(stack).enumerate() {
            let number = |function: Function<'a>| {
                *numbers.entry(function.clone()).or_insert_with(|| {
                    rows.push((FunctionRow { function, own: 0, total: 0 }, 0));
                    rows.len() - 1
                })
            };
            let here: &Vec<usize> =
                by_code.entry(code).or_insert_with(|| functions_at(&catalog.code[code]).map(number).collect());
            rows[here[0]].0.own += if depth == 0 { count } else { 0 };
            for &number in here {
                let (row, last_visit) = &mut rows[number];
                row.total += if std::mem::replace(last_visit, visit) == visit { 0 } else { count };
            }
        }
    }
    let mut rows: Vec<_> =
        rows.into_iter().map(|(row, _)| row).filter(|row| holds(&row.function.name, query.filter.as_deref())).collect();
    rows.sort_unstable_by(|a, b| {
        (Reverse((a.own, a.total)), &a.function).cmp(&(Reverse((b.own, b.total)), &b.function))
    });
    SampleReport { rows, samples, period_ns: period_ns(catalog) }
}

/// The time that each of the timer's samples stands for, if the source says.
pub fn period_ns(catalog: &Catalog) -> Option<u64> {
    catalog.properties.get("sample_period_ns")?.parse().ok()
}
