//! The parts of pprof's `profile.proto` that kymo writes. Messages that follow one another merge into one, so a profile
//! is written a piece at a time.

use std::io::{self, Write};

use prost::Message;

use super::Profile;
use crate::Omissions;

#[derive(Message)]
struct Piece {
    #[prost(message, repeated, tag = "1")]
    sample_type: Vec<ValueType>,
    #[prost(message, optional, tag = "2")]
    sample: Option<Sample>,
    #[prost(message, optional, tag = "4")]
    location: Option<Location>,
    #[prost(message, optional, tag = "5")]
    function: Option<Function>,
    #[prost(string, repeated, tag = "6")]
    string_table: Vec<String>,
    #[prost(int64, tag = "9")]
    time_nanos: i64,
    #[prost(uint64, tag = "10")]
    duration_nanos: u64,
    #[prost(message, optional, tag = "11")]
    period_type: Option<ValueType>,
    #[prost(uint64, tag = "12")]
    period: u64,
}

#[derive(Clone, Copy, Message)]
struct ValueType {
    #[prost(uint64, tag = "1")]
    name: u64,
    #[prost(uint64, tag = "2")]
    unit: u64,
}

#[derive(Message)]
struct Sample {
    #[prost(uint64, repeated, tag = "1")]
    location_id: Vec<u64>,
    #[prost(uint64, repeated, tag = "2")]
    value: Vec<u64>,
}

#[derive(Message)]
struct Location {
    #[prost(uint64, tag = "1")]
    id: u64,
    #[prost(message, optional, tag = "4")]
    line: Option<Line>,
}

#[derive(Message)]
struct Line {
    #[prost(uint64, tag = "1")]
    function_id: u64,
    #[prost(uint32, tag = "2")]
    line: u32,
}

#[derive(Message)]
struct Function {
    #[prost(uint64, tag = "1")]
    id: u64,
    #[prost(uint64, tag = "2")]
    name: u64,
    #[prost(uint64, tag = "4")]
    filename: u64,
}

pub fn pprof(profile: &Profile<'_>, _: &mut Omissions, out: &mut dyn Write) -> io::Result<()> {
    let mut bytes = Vec::new();
    let mut put = |piece: &Piece| {
        bytes.clear();
        piece.encode(&mut bytes)?;
        out.write_all(&bytes)
    };
    let (counted, timed) = if profile.is_of_zones { ("calls", "wall") } else { ("samples", "cpu") };
    let strings = ["", counted, "count", timed, "nanoseconds"];
    let types = [ValueType { name: 1, unit: 2 }, ValueType { name: 3, unit: 4 }];
    let value_count = if profile.is_of_zones || profile.period_ns.is_some() { 2 } else { 1 };
    let origin = profile.origin_unix_ns.filter(|_| !profile.span.is_empty());
    let header = Piece {
        sample_type: types[..value_count].to_vec(),
        string_table: strings.map(String::from).into(),
        time_nanos: origin.map_or(0, |origin| origin.saturating_add(profile.span.start)),
        duration_nanos: profile.span.duration(),
        period_type: profile.period_ns.map(|_| types[1]),
        period: profile.period_ns.unwrap_or(0),
        ..Piece::default()
    };
    if profile.written_routines.is_none() {
        put(&header)?;
    }
    let routines = (1..).zip((strings.len() as u64..).step_by(2)).zip(&profile.calls.routines);
    for ((id, name), routine) in routines.skip(profile.written_routines.unwrap_or(0)) {
        put(&Piece {
            location: Some(Location { id, line: Some(Line { function_id: id, line: routine.line }) }),
            function: Some(Function { id, name, filename: name + 1 }),
            string_table: vec![routine.name.to_string(), routine.file.to_owned()],
            ..Piece::default()
        })?;
    }
    let mut piece = Piece::default();
    for (node, weight) in profile.weights.iter().enumerate().filter(|(_, weight)| weight.count > 0 || weight.ns > 0) {
        let sample = piece.sample.get_or_insert_default();
        sample.clear();
        sample.location_id.extend(profile.calls.path(node).map(|routine| routine as u64 + 1));
        sample.value.extend(&[weight.count, weight.ns][..value_count]);
        put(&piece)?;
    }
    Ok(())
}
