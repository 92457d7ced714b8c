//! Has a C compiler check that the header declares what this library defines, and lays its structs out alike.

use std::collections::BTreeSet;
use std::mem::offset_of;
use std::process::Command;

use crate::described::{Event, Name, Parameter, Pool, Site};
use crate::recording::Config;
use crate::value::{Field, Value};
use crate::{instants, recording, resources, zones};

const HEADER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/include/kymo.h");

fn functions() -> impl Iterator<Item = &'static (&'static str, &'static [&'static str], &'static str)> {
    [instants::FUNCTIONS, recording::FUNCTIONS, resources::FUNCTIONS, zones::FUNCTIONS].into_iter().flatten()
}

fn c_type(rust: &str) -> String {
    let c = match &*rust.replace(' ', "") {
        "" => "void",
        "bool" => "bool",
        "i32" => "int32_t",
        "u32" => "uint32_t",
        "u64" => "uint64_t",
        "usize" => "size_t",
        "f64" => "double",
        "Text" => "const char *",
        "Value" => "kymo_value",
        "*constc_void" => "const void *",
        "*constValue" => "const kymo_value *",
        "*constField" => "const kymo_field *",
        "Option<&Config>" => "const kymo_config *",
        "Option<&GpuQueue>" => "const kymo_gpu *",
        "Option<Box<GpuQueue>>" => "kymo_gpu *",
        "Option<Box<Collection>>" | "Option<&mutCollection>" => "kymo_collection *",
        described => return format!("kymo_{} *", described["Option<&".len()..described.len() - 1].to_lowercase()),
    };
    c.to_owned()
}

/// C's assertions that a struct has the size of Rust's, and each member the same offset.
macro_rules! layouts {
    ($($type:ident { $($member:ident),+ })+) => {[$({
        let name = format!("kymo_{}", stringify!($type).to_lowercase());
        let mut facts = vec![format!("sizeof({name}) == {}", size_of::<$type>())];
        $(facts.push(format!("offsetof({name}, {}) == {}", stringify!($member), offset_of!($type, $member)));)+
        facts.iter().map(|fact| format!("_Static_assert({fact}, \"{fact}\");\n")).collect::<String>()
    }),+].concat()};
}

#[test]
fn the_header_and_the_library_agree() {
    let mut source = layouts! {
        Value { kind, length, content }
        Field { key, value }
        Site { name, function, file, line, colour, handle }
        Name { text, handle }
        Pool { name, stack_every_bytes, handle }
        Event { site, category, keys, handle }
        Parameter { name, kind, initial, handle }
        Config { destination, triggers, token, ring_megabytes, after_trigger_ms, max_snapshots, snapshot_megabytes }
    }
    .replace("content", "as");
    for (name, parameters, result) in functions() {
        let parameters = parameters.iter().map(|rust| c_type(rust)).reduce(|list, next| format!("{list}, {next}"));
        source += &format!("{} {name}({});\n", c_type(result), parameters.as_deref().unwrap_or("void"));
    }
    let file = tempfile::Builder::new().suffix(".c").tempfile().unwrap();
    std::fs::write(&file, source).unwrap();
    let cc = |arguments: &[&str]| {
        let output = Command::new("cc").arg("-DKYMO_ENABLE").args(arguments).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    };
    cc(&["-std=c11", "-fsyntax-only", "-include", HEADER, file.path().to_str().unwrap()]);

    let header = cc(&["-E", "-P", HEADER]);
    let prototypes = header.split_once("kymo_config;").unwrap().1.split_once("static inline").unwrap().0;
    let names = prototypes.split(';').filter_map(|line| line.split_once('(')?.0.trim().rsplit([' ', '*']).next());
    assert_eq!(names.collect::<BTreeSet<_>>(), functions().map(|function| function.0).collect());
}
