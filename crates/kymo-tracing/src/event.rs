//! Events, as messages and frame marks.

use kymo::Severity;
use kymo::raw::Message;
use tracing_core::{Event, Level};

use crate::fields::each;

/// Bevy marks its frames with an event that has this field.
const FRAME_MARK: &str = "tracy.frame_mark";

pub(crate) fn severity(level: Level) -> Severity {
    match level {
        Level::TRACE => Severity::Trace,
        Level::DEBUG => Severity::Debug,
        Level::INFO => Severity::Info,
        Level::WARN => Severity::Warning,
        Level::ERROR => Severity::Error,
    }
}

/// Writes `target: message key=value`.
pub(crate) fn record(event: &Event<'_>) {
    if !kymo::is_recording() {
        return;
    }
    let metadata = event.metadata();
    if metadata.fields().field(FRAME_MARK).is_some() {
        return kymo::raw::frame("");
    }
    let mut message = Message::new(severity(*metadata.level()), None);
    // All of the `log` crate's records come from a few callsites, with their real targets in a field.
    let log_target = metadata.fields().field("log.target").filter(|_| metadata.target() == "log");
    match &log_target {
        Some(target) => event.record(&mut each(|field, value| _ = (field == target).then(|| message.text(value)))),
        None => _ = message.text(metadata.target()),
    }
    message.text(":");
    event.record(&mut each(|field, value| match field.name() {
        "message" => _ = message.text(" ").text(value),
        key if log_target.is_some() && key.starts_with("log.") => {}
        key => _ = message.field(key, value),
    }));
}
