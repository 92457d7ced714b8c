//! Stands in for a recorder in the browser tests: it serves a live trace with a parameter of each kind, at the path
//! that is named on the command line, and puts each change in the trace. A trigger ends the recording.

use std::error::Error;
use std::path::PathBuf;
use std::sync::mpsc;
use std::thread;

use kymo_ingest::Ingest;
use kymo_model::Sink;
use kymo_model::rows::{Parameter, ParameterKey, ParameterKind};
use kymo_store::Reader;
use kymo_viewer::Viewer;

const PARAMETERS: [(&str, ParameterKind); 3] =
    [("quality", ParameterKind::Integer), ("vsync", ParameterKind::Switch), ("quit", ParameterKind::Trigger)];

fn main() -> Result<(), Box<dyn Error>> {
    let path = PathBuf::from(std::env::args_os().nth(1).ok_or("usage: live_parameters FILE")?);
    let mut ingest = Ingest::create(&path)?;
    let mut state = |index: u32, value| {
        let (name, kind) = PARAMETERS[index as usize];
        ingest.parameter(ParameterKey { pid: 1, index }, Parameter { name: name.to_owned(), kind, value });
        ingest.flush().map(|()| kind)
    };
    (0..PARAMETERS.len() as u32).try_for_each(|index| state(index, 0).map(drop))?;

    let (sender, changes) = mpsc::channel();
    let viewer = Viewer::bind(Reader::open(&path)?, 0)?.with_parameters(sender);
    println!("{}", viewer.url());
    let server = thread::spawn(|| viewer.serve());
    for (key, value) in changes {
        if state(key.index, value)? == ParameterKind::Trigger {
            break;
        }
    }
    ingest.finish()?;
    Ok(server.join().map_err(|_| "the viewer panicked")??)
}
