//! Opening a trace, and its statistics and viewports at random places and zooms.

use std::path::Path;
use std::time::Instant;

use kymo_analysis::StatsQuery;
use kymo_analysis::timeline::{self, Detail, Viewport};
use kymo_model::{Span, TrackId};
use kymo_store::Reader;

use crate::process::Usage;
use crate::random::Random;
use crate::recorder::time_stats;
use crate::scores::{Goal, Scores};

/// A 1,920-pixel timeline, at three pixels a column.
const COLUMNS: u32 = 640;
/// The rows of zones that fit on a tall screen.
const SCREEN_ROWS: u32 = 64;

/// A span whose width is log-uniform, from `least` nanoseconds to all of `whole`.
fn random_span(random: &mut Random, whole: Span, least: u64) -> Span {
    let width = random.log_uniform(least.min(whole.duration()).max(1), whole.duration().max(1));
    let start = whole.start + random.below(whole.duration().saturating_sub(width) + 1) as i64;
    Span::new(start, start + width as i64)
}

/// Gives the 99th percentile, in milliseconds.
fn time(name: &str, count: usize, mut query: impl FnMut(&mut Random)) -> f64 {
    let mut random = Random(7);
    let mut timed = || {
        let started = Instant::now();
        query(&mut random);
        started.elapsed().as_secs_f64() * 1e3
    };
    let mut times: Vec<f64> = (0..count).map(|_| timed()).collect();
    times.sort_by(f64::total_cmp);
    let [p50, p99, max] = [50, 99, 100].map(|percent| times[(count * percent).div_ceil(100) - 1]);
    println!("{name:32} p50 {p50:6.1} ms  p99 {p99:6.1} ms  max {max:6.1} ms");
    p99
}

/// Gives what `kymo stats` took, and the milliseconds of a range, a quick viewport and a full one.
pub fn run(file: &Path) -> anyhow::Result<(Usage, [f64; 3])> {
    let stats = time_stats(file)?;
    let trace = Reader::open(file)?.trace();
    let range = time("statistics of a range", 200, |random| {
        let span = random_span(random, trace.span(), trace.span().duration() / 10_000);
        std::hint::black_box(kymo_analysis::stats(&trace, &StatsQuery { span, ..StatsQuery::default() }));
    });
    let tracks = kymo_analysis::overview(&trace).tracks;
    let mut rows = 0;
    let on_screen = tracks.iter().take_while(|track| {
        rows += track.depth + 1;
        rows - track.depth <= SCREEN_ROWS
    });
    let on_screen: Vec<TrackId> = on_screen.map(|track| track.id).collect();
    let [quick, full] = [Detail::Quick, Detail::Full].map(|detail| {
        time(&format!("viewport of {} tracks, {detail:?}", on_screen.len()), 1000, |random| {
            let viewport = Viewport { span: random_span(random, trace.span(), 1000), columns: COLUMNS, detail };
            std::hint::black_box(timeline::zones(&trace, &viewport, &on_screen));
        })
    });
    Ok((stats, [range, quick, full]))
}

/// Scores a recording under the targets for the recorder's memory, for opening, and for queries.
pub fn score(
    file: &Path,
    [memory, opening, queries]: [u8; 3],
    recorder: &Usage,
    scores: &mut Scores,
) -> anyhow::Result<()> {
    let (stats, [range, quick, full]) = run(file)?;
    for (target, what, measured, most) in [
        (memory, "recorder's MB", recorder.peak_mb, 256.0),
        (opening, "ms to open and print statistics", stats.wall_s * 1e3, 200.0),
        (opening, "MB for that", stats.peak_mb, 256.0),
        (queries, "ms for a range's statistics, p99", range, 50.0),
        (queries, "ms for a viewport's first answer, p99", quick, 16.0),
        (queries, "ms for its full answer, p99", full, 16.0),
    ] {
        scores.add(
            target,
            format!("{}: {what}", file.file_stem().unwrap_or_default().display()),
            measured,
            Goal::AtMost(most),
        );
    }
    Ok(())
}
