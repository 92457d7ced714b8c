//! Writes `log.kymo` into the folder that is named on the command line: more messages than a browser can scroll through,
//! from two threads whose names are markup.

use std::error::Error;
use std::path::PathBuf;

use kymo_ingest::Ingest;
use kymo_model::{Message, Severity, Sink};

const MESSAGES: i64 = 500_100;

fn main() -> Result<(), Box<dyn Error>> {
    let folder = PathBuf::from(std::env::args_os().nth(1).ok_or("usage: log_traces FOLDER")?);
    let mut ingest = Ingest::create(&folder.join("log.kymo"))?;
    for (first, name) in (0..).zip(["<b>even</b>", "<img src=x onerror=alert(1)>"]) {
        let track = ingest.thread(1, first as u64 + 1);
        ingest.name_track(track, name);
        for number in (first..MESSAGES).step_by(2) {
            let (time, text) = (number * 1000, format!("line {number}").into_bytes());
            ingest.message(Message { track, time, severity: Severity::Info, colour: None, stack: None, text });
        }
    }
    ingest.finish()?;
    Ok(())
}
