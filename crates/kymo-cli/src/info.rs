//! `kymo info`.

use std::collections::HashSet;
use std::io::Write;
use std::path::PathBuf;

use kymo_analysis::Overview;
use kymo_model::{FrameSet, Plot};
use kymo_store::{Trace, TraceState};

use crate::input;
use crate::report::{Column, Datum, Format, FormatOption, Json, Report};

#[derive(clap::Args)]
pub struct Args {
    /// The trace
    file: PathBuf,
    /// Check every block's checksum, even in a file over 256 MiB
    #[arg(long)]
    verify: bool,
    #[command(flatten)]
    format: FormatOption,
}

type Facts<'a> = Vec<(&'a str, Datum<'a>)>;

/// A list of like things, each with the same facts.
struct Section<'a> {
    name: &'static str,
    items: Vec<Facts<'a>>,
}

fn count<'a>(count: u64) -> Datum<'a> {
    Datum::Int(count.into())
}

fn summary<'a>(trace: &'a Trace, overview: &Overview) -> Facts<'a> {
    let (catalog, span) = (trace.catalog(), trace.span());
    let time = |time: i64| if span.is_empty() { Datum::Null } else { Datum::Time(time.into()) };
    let state = match trace.state() {
        TraceState::Live => "live",
        TraceState::Complete => "complete",
        TraceState::Cut => "cut",
    };
    vec![
        ("file", Datum::Text(trace.path().to_string_lossy())),
        // An imported trace is read from a copy, of another size.
        ("bytes", count(trace.path().metadata().map_or(trace.file_bytes(), |file| file.len()))),
        ("state", Datum::Text(state.into())),
        ("ending", catalog.ending.as_ref().map_or(Datum::Null, |ending| Datum::Text(ending.to_string().into()))),
        ("origin_unix", catalog.origin_unix_ns.map_or(Datum::Null, |origin| Datum::Time(origin.into()))),
        ("start", time(span.start)),
        ("end", time(span.end)),
        ("duration", Datum::Duration(span.duration())),
        ("zones", count(overview.tracks.iter().map(|track| track.zones).sum())),
        ("sites", count(catalog.sites.len() as u64)),
        ("frames", count(overview.frame_sets.iter().map(|set| set.frames).sum())),
        ("plot_points", count(overview.plots.iter().map(|plot| plot.points).sum())),
        ("messages", count(overview.tracks.iter().map(|track| track.messages).sum())),
        ("events", count(overview.tracks.iter().map(|track| track.events).sum())),
        ("flows", count(overview.flows)),
        ("collections", count(overview.collections)),
        ("frame_images", count(overview.frame_sets.iter().map(|set| set.images).sum())),
        ("lock_holds", count(overview.tracks.iter().map(|track| track.lock_holds).sum())),
        ("allocations", count(overview.allocations)),
        ("live_allocations", count(overview.live_allocations)),
        ("stays_on_cores", count(overview.cpus.iter().map(|cpu| cpu.stays).sum())),
        ("samples", count(overview.tracks.iter().map(|track| track.samples).sum())),
        ("hardware_samples", count(overview.counters.iter().map(|counter| counter.samples).sum())),
    ]
}

fn sections<'a>(trace: &'a Trace, overview: &Overview) -> [Section<'a>; 6] {
    let catalog = trace.catalog();
    let properties =
        catalog.properties.iter().map(|(name, value)| vec![("name", name.into()), ("value", value.into())]);
    let traced: HashSet<u64> = catalog.tracks.iter().map(|(_, track)| track.pid).collect();
    let mut processes = Vec::from_iter(&catalog.processes);
    processes.sort_by_key(|(pid, _)| !traced.contains(pid));
    let processes = processes.into_iter().map(|(pid, name)| vec![("name", name.into()), ("pid", count(*pid))]);
    let tracks = overview.tracks.iter().map(|counts| {
        let track = &catalog.tracks[counts.id];
        vec![
            ("name", Datum::from(&track.name)),
            ("kind", Datum::Text(track.kind.as_str().into())),
            ("pid", count(track.pid)),
            ("tid", track.tid.map_or(Datum::Null, count)),
            ("zones", count(counts.zones)),
            ("messages", count(counts.messages)),
        ]
    });
    let frame_sets = overview.frame_sets.iter().map(|set| {
        let FrameSet { name, pid } = &catalog.frame_sets[set.id];
        vec![
            ("name", name.into()),
            ("pid", count(*pid)),
            ("frames", count(set.frames)),
            ("longest", Datum::Duration(set.longest)),
        ]
    });
    let plots = overview.plots.iter().map(|plot| {
        let value = |value| if plot.points == 0 { Datum::Null } else { Datum::Float(value) };
        let Plot { name, pid, .. } = &catalog.plots[plot.id];
        vec![
            ("name", name.into()),
            ("pid", count(*pid)),
            ("points", count(plot.points)),
            ("min", value(plot.min)),
            ("max", value(plot.max)),
        ]
    });
    let anomalies = trace.anomalies().into_iter().map(|anomaly| {
        vec![
            ("kind", Datum::Text(anomaly.kind.clone().into())),
            ("count", count(anomaly.count)),
            ("first", anomaly.first_time.map_or(Datum::Null, |time| Datum::Time(time.into()))),
            ("track", anomaly.first_track.map_or(Datum::Null, |track| Datum::from(&catalog.tracks[track].name))),
            ("detail", Datum::Text(anomaly.detail().into())),
        ]
    });
    [
        Section { name: "properties", items: properties.collect() },
        Section { name: "processes", items: processes.collect() },
        Section { name: "tracks", items: tracks.collect() },
        Section { name: "frame_sets", items: frame_sets.collect() },
        Section { name: "plots", items: plots.collect() },
        Section { name: "anomalies", items: anomalies.collect() },
    ]
}

/// Where a time is a bare number, its name says the unit.
fn machine_name(name: &str) -> String {
    let is_time = ["origin_unix", "start", "end", "duration", "longest", "first"].contains(&name);
    format!("{name}{}", if is_time { "_ns" } else { "" })
}

fn as_json<'a>(facts: Facts<'a>, sections: Vec<Section<'a>>) -> Json<'a> {
    let list = |it: Section<'a>| (it.name, Json::list(it.items.into_iter().map(|item| as_json(item, Vec::new()))));
    Json::object(facts.into_iter().map(|(name, datum)| (machine_name(name), datum)), sections.into_iter().map(list))
}

/// CSV has room for one table, so each fact gets a row.
fn print_csv(sections: &[Section<'_>]) -> anyhow::Result<()> {
    let mut report = Report::start(Format::Csv, ["section", "item", "name", "value"].map(Column::text).into())?;
    for section in sections {
        for (item, (name, value)) in
            (0..).zip(&section.items).flat_map(|(item, all)| all.iter().map(move |f| (item, f)))
        {
            let (section, name) = (Datum::Text(section.name.into()), Datum::Text(machine_name(name).into()));
            report.row(&[section, count(item), name, value.clone()])?;
        }
    }
    report.finish()
}

fn print_tables(format: Format, summary: Facts<'_>, sections: [Section<'_>; 6]) -> anyhow::Result<()> {
    let mut report = Report::start(format, vec![Column::text("trace"), Column::text("")])?;
    for (name, value) in summary.into_iter().filter(|(_, value)| ![Datum::Null, Datum::Int(0)].contains(value)) {
        report.row(&[Datum::Text(name.replace('_', " ").into()), value])?;
    }
    report.finish()?;
    for Section { name: title, items } in sections {
        let Some(first) = items.first() else {
            if title == "anomalies" {
                writeln!(std::io::stdout(), "\nno anomalies")?;
            }
            continue;
        };
        writeln!(std::io::stdout())?;
        let columns = first.iter().enumerate().map(|(index, (name, value))| match value {
            _ if index == 0 => Column::text(title.replace('_', " ")),
            Datum::Text(_) | Datum::Null => Column::text(*name),
            _ => Column::number(*name),
        });
        let mut report = Report::start(format, columns.collect())?;
        for item in items {
            report.row(&item.into_iter().map(|(_, value)| value).collect::<Vec<_>>())?;
        }
        report.finish()?;
    }
    Ok(())
}

pub fn run(args: &Args) -> anyhow::Result<()> {
    let trace = input::trace(&args.file)?;
    if args.verify || trace.is_quick_to_verify() {
        trace.verify();
    }
    let overview = kymo_analysis::overview(&trace);
    let (summary, sections) = (summary(&trace, &overview), sections(&trace, &overview));
    match args.format.format {
        Format::Json => Ok(as_json(summary, sections.into()).print()?),
        Format::Csv => print_csv(
            &[Section { name: "trace", items: vec![summary] }].into_iter().chain(sections).collect::<Vec<_>>(),
        ),
        format => print_tables(format, summary, sections),
    }
}
