//! Real programs that use kymo through `tracing`, C and C++.

#![cfg(target_os = "linux")]
#![allow(clippy::unwrap_used)]

mod c;
mod recorded;
mod spans;

use kymo_testkit::Loaded;

/// Fields as `key=value`, in the order of their keys.
fn fields(fields: &[(String, String)]) -> String {
    let mut pairs: Vec<_> = fields.iter().map(|(key, value)| format!("{key}={value}")).collect();
    pairs.sort();
    pairs.join(" ")
}

/// Each message, after its severity.
fn messages(trace: &Loaded) -> Vec<String> {
    let lines = trace.messages.iter();
    lines.map(|line| format!("{} {}", line.severity.as_str(), String::from_utf8_lossy(&line.text))).collect()
}
