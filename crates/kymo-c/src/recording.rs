//! Starting and saving a recording, and its parameters.

use std::cell::RefCell;
use std::ffi::CString;
use std::io;
use std::path::PathBuf;
use std::sync::Mutex;
use std::time::Duration;

use crate::described::Parameter;
use crate::value::Text;

#[repr(C)]
pub(crate) struct Config {
    pub destination: Text,
    pub triggers: Text,
    pub token: Text,
    pub ring_megabytes: u32,
    pub after_trigger_ms: u32,
    pub max_snapshots: u32,
    pub snapshot_megabytes: u32,
}

fn path(bytes: &[u8]) -> PathBuf {
    #[cfg(unix)]
    return <std::ffi::OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(bytes).into();
    #[cfg(not(unix))]
    String::from_utf8_lossy(bytes).into_owned().into()
}

impl Config {
    fn read(&self) -> io::Result<kymo::Config> {
        let config = match self.destination.bytes().split_at_checked("file:".len()) {
            Some((b"file:", place @ [_, ..])) => kymo::Config::file(path(place)),
            Some((b"ring:", place @ [_, ..])) => kymo::Config::ring(path(place)),
            _ => self.destination.lossy().parse()?,
        };
        type Setter = fn(kymo::Config, u32) -> kymo::Config;
        let numbers: [(u32, Setter); 4] = [
            (self.ring_megabytes, kymo::Config::ring_megabytes),
            (self.after_trigger_ms, |config, ms| config.after_trigger(Duration::from_millis(ms.into()))),
            (self.max_snapshots, kymo::Config::max_snapshots),
            (self.snapshot_megabytes, kymo::Config::snapshot_megabytes),
        ];
        let given = numbers.into_iter().filter(|(number, _)| *number != 0);
        let config = given.fold(config, |config, (number, set)| set(config, number));
        config.token(self.token.lossy()).triggers(&self.triggers.lossy())
    }
}

/// Null, or the error's text.
fn outcome(result: io::Result<()>) -> Text {
    thread_local! {
        static LAST: RefCell<CString> = RefCell::default();
    }
    let Err(error) = result else { return Text::default() };
    let kept = LAST.try_with(|last| {
        last.replace(CString::new(error.to_string()).unwrap_or_default());
        last.borrow().as_ptr()
    });
    Text(kept.unwrap_or(c"it failed, as the thread was exiting".as_ptr()))
}

api! {
    fn kymo_is_recording() -> bool {
        kymo::is_recording()
    }

    fn kymo_start(config: Option<&Config>) -> Text {
        outcome(config.map_or_else(|| "".parse(), Config::read).and_then(kymo::start))
    }

    fn kymo_save(to: Text) -> Text {
        outcome(kymo::save(path(to.bytes())))
    }

    fn kymo_snapshot(reason: Text) -> bool {
        kymo::snapshot(&reason.lossy())
    }

    fn kymo_flush() -> bool {
        kymo::flush()
    }

    fn kymo_output_path() -> Text {
        // A forked child may have another, and the one that it was given before must stay valid.
        static PATHS: Mutex<Vec<CString>> = Mutex::new(Vec::new());
        let path = kymo::output_path().and_then(|path| CString::new(path.as_os_str().as_encoded_bytes()).ok());
        let (Some(path), Ok(mut paths)) = (path, PATHS.lock()) else { return Text::default() };
        if paths.last() != Some(&path) {
            paths.push(path);
        }
        paths.last().map(|path| Text(path.as_ptr())).unwrap_or_default()
    }

    fn kymo_set_thread_name(name: Text) {
        kymo::set_thread_name(&name.lossy());
    }

    fn kymo_parameter_get(parameter: Option<&Parameter>) -> i32 {
        parameter.and_then(Parameter::get).map_or(0, kymo::Parameter::get)
    }

    fn kymo_parameter_set(parameter: Option<&Parameter>, value: i32) {
        parameter.and_then(Parameter::get).inspect(|parameter| parameter.set(value));
    }

    fn kymo_parameter_take(parameter: Option<&Parameter>) -> bool {
        parameter.and_then(Parameter::get).is_some_and(kymo::Parameter::take)
    }
}
