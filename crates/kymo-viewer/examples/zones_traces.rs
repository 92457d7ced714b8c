//! Writes two builds of one program, for the browser tests of the comparison, into the folder that is named on the
//! command line.

use std::error::Error;
use std::path::PathBuf;

use kymo_ingest::Ingest;
use kymo_model::{FrameSet, Sink, Site, Time};

const US: Time = 1000;

fn main() -> Result<(), Box<dyn Error>> {
    let folder = PathBuf::from(std::env::args_os().nth(1).ok_or("usage: zones_traces FOLDER")?);
    for (name, frames, line, steps) in [
        ("before", 400, 10, [("physics", 3000), ("render", 5000), ("audio", 800), ("legacy", 400)]),
        ("after", 600, 14, [("physics", 6000), ("render", 5000), ("audio", 800), ("telemetry", 700)]),
    ] {
        let mut ingest = Ingest::create(&folder.join(name).with_extension("kymo"))?;
        play(&mut ingest, frames, line, steps);
        ingest.finish()?;
    }
    Ok(())
}

/// Each frame runs the steps, which take about so many microseconds.
fn play(ingest: &mut Ingest, frames: Time, line: u32, steps: [(&str, Time); 4]) {
    let (track, set, mut now) = (ingest.thread(1, 1), ingest.frame_set(1, FrameSet::DEFAULT), 0);
    let mut site =
        |name: &str| ingest.site(&Site { name: name.into(), file: "game.rs".into(), line, ..Site::default() });
    let (update, steps) = (site("update"), steps.map(|(name, us)| (site(name), us)));
    for frame in 0..frames {
        ingest.frame_mark(set, now);
        ingest.begin(track, now, update);
        for (site, us) in steps {
            ingest.begin(track, now, site);
            now += us * (US + (frame * 37 + us) % 61 + (frame * 11) % 47);
            ingest.end(track, now);
        }
        now += 100 * US;
        ingest.end(track, now);
    }
    ingest.frame_mark(set, now);
}
