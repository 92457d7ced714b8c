//! `kymo explain`.

use std::io::{self, BufWriter, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, anyhow};
use kymo_analysis::explain::{
    Answer, Cause, Explanation, Question, Refusal, Sentence, Subject, Word, explain, is_hitch,
};
use kymo_analysis::{StatsQuery, samples};
use kymo_model::{Catalog, ZoneId};
use kymo_store::Trace;

use crate::report::{Column, Datum, Format, FormatOption, Json, Report, for_people, tell};
use crate::{input, units};

/// How many of a stack's functions people are shown.
const SHOWN_CALLS: usize = 3;

#[derive(clap::Args)]
pub struct Args {
    /// The trace
    file: PathBuf,
    /// Explain the frame with this number, instead of the slowest
    #[arg(long, value_name = "N", group = "subject")]
    frame: Option<u64>,
    /// Explain the slowest zones of this name, instead of frames
    #[arg(long, value_name = "NAME", group = "subject", conflicts_with = "set")]
    zone: Option<String>,
    /// Explain the zone with this id, as SQL gives it
    #[arg(long, value_name = "ID", group = "subject", conflicts_with = "set")]
    zone_id: Option<ZoneId>,
    /// The set of frames [default: the unnamed one, or else the largest]
    #[arg(long, value_name = "NAME")]
    set: Option<String>,
    /// The thread whose time to account for, by its name or id [default: the one that marks the frames]
    #[arg(long, value_name = "NAME")]
    thread: Option<String>,
    /// Explain at most this many
    #[arg(long, value_name = "N", default_value_t = 20, value_parser = clap::value_parser!(u16).range(1..))]
    limit: u16,
    #[command(flatten)]
    range: units::Range,
    #[command(flatten)]
    format: FormatOption,
}

fn question(args: &Args, catalog: &Catalog) -> anyhow::Result<Question> {
    let missing =
        |what: &str, name: &str| format!("{} has no {what} named {name}; `kymo info` lists them", args.file.display());
    let set = |name: &String| {
        let found = catalog.frame_sets.iter().find(|(_, set)| set.name == *name);
        found.map(|(id, _)| id).with_context(|| missing("set of frames", name))
    };
    let track = |name: &String| {
        let named = || {
            catalog.tracks.iter().filter(|(_, it)| it.name == *name || it.tid.is_some() && it.tid == name.parse().ok())
        };
        let (id, first) = named().next().with_context(|| missing("thread", name))?;
        // A pool's threads share a name, and taking the first would pass over the others' hitches.
        let other = named().filter_map(|(_, it)| it.tid).find(|&tid| Some(tid) != first.tid);
        match first.tid.zip(other) {
            Some((one, other)) => {
                Err(anyhow!("several threads are named {name}: give an id, such as {one} or {other}"))
            }
            None => Ok(id),
        }
    };
    let subject = match (&args.zone, args.zone_id) {
        (Some(name), _) => Subject::Zones(name.clone()),
        (None, Some(id)) => Subject::Zone(id),
        (None, None) => Subject::Frames { set: args.set.as_ref().map(set).transpose()?, number: args.frame },
    };
    Ok(Question {
        subject,
        span: args.range.span()?,
        track: args.thread.as_ref().map(track).transpose()?,
        limit: args.limit.into(),
    })
}

/// A refusal, with a zone that could be tried instead.
fn advise(trace: &Trace, refusal: &Refusal) -> anyhow::Error {
    let filter = if let Refusal::NoSuchZone(name) = refusal { Some(name.clone()) } else { None };
    let rows = kymo_analysis::stats(trace, &StatsQuery { filter, ..StatsQuery::default() }).rows;
    let instead = rows
        .iter()
        .find(|row| row.count >= 5)
        .filter(|_| matches!(refusal, Refusal::NoFrames | Refusal::NoSuchZone(_)));
    let hint = instead.map(|row| format!(": try --zone {:?}", row.name)).unwrap_or_default();
    anyhow!("cannot explain {}: {refusal}{hint}", trace.path().display())
}

fn spell(sentence: &Sentence, name: impl Fn(&str) -> String) -> String {
    let word = |word: &Word| match word {
        Word::Text(text) => text.clone(),
        Word::Name(text) => name(text),
        Word::Duration(ns) => units::duration(*ns),
        Word::Time(time) => units::exact_time((*time).into()),
    };
    sentence.0.iter().map(word).collect()
}

fn plain(sentence: &Sentence) -> Datum<'static> {
    Datum::Text(spell(sentence, |name| format!("`{name}`")).into())
}

/// A stack from the last call that the program's own code made, as what lies under that is the same for every wait.
fn telling_calls(catalog: &Catalog, cause: &Cause) -> Vec<String> {
    let is_system = |function: &samples::Function<'_>| {
        let is_standard = ["std::", "core::", "alloc::", "kymo::lock::", "{"]
            .iter()
            .any(|it| function.name.trim_start_matches('<').starts_with(it));
        is_standard || function.image.starts_with('[') || function.image.contains("/libc.so")
    };
    let calls: Vec<_> = cause.stack.into_iter().flat_map(|stack| samples::functions(catalog, stack)).collect();
    let first = calls.iter().position(|function| !is_system(function)).map_or(0, |own| own.saturating_sub(1));
    calls.into_iter().skip(first).take(SHOWN_CALLS).map(|function| function.name.into_owned()).collect()
}

fn instance_facts(answer: &Answer, it: &Explanation) -> [(&'static str, Datum<'static>); 4] {
    [
        ("number", Datum::Int(it.number.into())),
        ("start_ns", Datum::Time(it.span.start.into())),
        ("dur_ns", Datum::Duration(it.span.duration())),
        ("typical_ns", Datum::Duration(answer.typical_ns)),
    ]
}

fn cause_facts(cause: &Cause) -> [(&'static str, Datum<'_>); 4] {
    [
        ("kind", Datum::Text(cause.kind.as_str().into())),
        ("name", Datum::from(&cause.name)),
        ("excess_ns", Datum::Int(cause.excess_ns.into())),
        ("text", plain(&cause.sentence)),
    ]
}

fn cause_json<'a>(catalog: &'a Catalog, cause: &'a Cause) -> Json<'a> {
    let calls = cause.stack.into_iter().flat_map(|stack| samples::functions(catalog, stack));
    let stack = Json::list(calls.map(|function| Datum::Text(function.name)));
    Json::object(cause_facts(cause), [("path", Json::list(cause.path.iter().map(Datum::from))), ("stack", stack)])
}

fn print_json(catalog: &Catalog, answer: &Answer) -> io::Result<()> {
    let explanations = answer.explanations.iter().map(|it| {
        let thread = it.track.map_or(Datum::Null, |track| Datum::from(&catalog.tracks[track].name));
        let causes = Json::list(it.causes.iter().map(|cause| cause_json(catalog, cause)));
        let facts = instance_facts(answer, it).into_iter().chain([("thread", thread)]);
        Json::object(facts, [("notes", Json::list(it.notes.iter().map(plain))), ("causes", causes)])
    });
    Json::list(explanations).print()
}

fn print_csv(answer: &Answer) -> anyhow::Result<()> {
    let names = ["number", "start_ns", "dur_ns", "typical_ns", "kind", "name", "excess_ns", "text"];
    let mut report = Report::start(Format::Csv, names.map(Column::text).into())?;
    for (explanation, cause) in answer.explanations.iter().flat_map(|it| it.causes.iter().map(move |cause| (it, cause)))
    {
        let facts = instance_facts(answer, explanation).into_iter().chain(cause_facts(cause));
        report.row(&facts.map(|(_, datum)| datum).collect::<Vec<_>>())?;
    }
    report.finish()
}

fn opening(answer: &Answer, noun: &str) -> String {
    let (all, usual) = (units::count(answer.instances, noun), units::duration(answer.typical_ns));
    let shown = answer.explanations.iter().filter(|it| is_hitch(it.span.duration(), answer.typical_ns)).count() as u64;
    match answer.hitches {
        _ if shown == 0 => format!("None of {all} took half as long again as the usual {usual}. This is the slowest."),
        Some(hitches) if hitches == shown => format!("{hitches} of {all} took over 1.5 times the usual {usual}."),
        Some(hitches) => {
            format!("{hitches} of {all} took over 1.5 times the usual {usual}. These are the slowest {shown}.")
        }
        None => format!("The slowest {shown} of {all}, which usually take {usual}."),
    }
}

/// Each group's worst instance in full, and the others by name.
fn print_note(catalog: &Catalog, answer: &Answer, opening: Option<String>, format: Format) -> io::Result<()> {
    let is_markdown = format == Format::Markdown;
    let quote = if is_markdown { "**" } else { "`" };
    let name = |name: &str| format!("{quote}{}{quote}", for_people(name, is_markdown));
    let (mut out, mut notes) = (BufWriter::new(io::stdout().lock()), Vec::new());
    opening.iter().try_for_each(|opening| writeln!(out, "{opening}\n"))?;
    for (index, group) in answer.groups().into_iter().enumerate() {
        let blank = |is_wanted| if is_wanted { "\n" } else { "" };
        writeln!(out, "{}{}{}", blank(index > 0), spell(&group[0].headline, name), blank(is_markdown))?;
        for cause in &group[0].causes {
            let excess = format!(
                "{}{}",
                if cause.excess_ns < 0 { "-" } else { "" },
                units::duration(cause.excess_ns.unsigned_abs())
            );
            let lead = if is_markdown { format!("- {excess}:") } else { format!("{excess:>9} ") };
            writeln!(out, "{lead} {}.", spell(&cause.sentence, name))?;
            let calls: Vec<String> =
                telling_calls(catalog, cause).iter().map(|it| for_people(it, is_markdown)).collect();
            if !calls.is_empty() {
                writeln!(out, "{} in {}", if is_markdown { "  -" } else { "            " }, calls.join(", from "))?;
            }
        }
        if let [_, others @ ..] = &group[..]
            && !others.is_empty()
        {
            let others = others.iter().map(|it| format!("{} ({})", it.number, units::duration(it.span.duration())));
            writeln!(
                out,
                "{}  With the same first cause: {}.",
                blank(is_markdown),
                others.collect::<Vec<_>>().join(", ")
            )?;
        }
        for note in group.iter().flat_map(|it| it.notes.iter().map(move |note| (it.number, spell(note, name)))) {
            match notes.iter_mut().find(|(_, text): &&mut (Vec<String>, String)| *text == note.1) {
                Some((numbers, _)) => numbers.push(note.0.to_string()),
                None => notes.push((vec![note.0.to_string()], note.1)),
            }
        }
    }
    for (numbers, text) in notes {
        let which = if numbers.len() == answer.explanations.len() {
            String::new()
        } else {
            format!(" on {}", numbers.join(", "))
        };
        writeln!(out, "\nNote{which}: {text}")?;
    }
    out.flush()
}

pub fn run(args: &Args) -> anyhow::Result<ExitCode> {
    let trace = input::trace(&args.file)?;
    let (catalog, format) = (trace.catalog(), args.format.format);
    let answer = explain(&trace, &question(args, catalog)?).map_err(|refusal| advise(&trace, &refusal))?;
    let is_search = args.frame.is_none() && args.zone_id.is_none();
    let opening = is_search.then(|| opening(&answer, if args.zone.is_some() { "zone" } else { "frame" }));
    match format {
        Format::Json => print_json(catalog, &answer)?,
        Format::Csv => {
            print_csv(&answer)?;
            for it in &answer.explanations {
                it.notes.iter().for_each(|note| tell(format_args!("{}: {}", it.number, spell(note, str::to_owned))));
            }
        }
        Format::Table | Format::Markdown => print_note(catalog, &answer, opening, format)?,
    }
    input::warn_of_losses(&trace);
    Ok(ExitCode::SUCCESS)
}
