//! Exports, as kymo's own readers and Perfetto's read them.

#![allow(clippy::unwrap_used)]

mod limits;
mod perfetto;
mod profiles;
mod programs;
mod round_trip;

use std::path::Path;

use kymo_export::{Options, Report, Target};
use kymo_testkit::{Loaded, Scratch};

/// Writes a file whose name says its format.
fn export_with(loaded: &Loaded, name: &str, options: Options) -> (Scratch, Report) {
    let mut file = Scratch::default();
    file.path.set_file_name(name);
    let (target, out) = (Target::of(&file.path).unwrap(), std::fs::File::create(&file.path).unwrap());
    let report = kymo_export::export(&loaded.trace, options, target, out).unwrap();
    (file, report)
}

fn export(loaded: &Loaded, name: &str) -> (Scratch, Report) {
    export_with(loaded, name, Options::default())
}

fn import(path: &Path) -> Loaded {
    Loaded::of(kymo_import::open(path, None, &|_, _| {}).unwrap().reader.trace())
}

fn sorted<T: Ord>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut items: Vec<T> = items.into_iter().collect();
    items.sort();
    items
}

/// Says only where two long lists part.
#[track_caller]
fn assert_same<T: Ord + std::fmt::Debug>(found: impl IntoIterator<Item = T>, expected: impl IntoIterator<Item = T>) {
    let (found, expected) = (sorted(found), sorted(expected));
    found.iter().zip(&expected).for_each(|(found, expected)| assert_eq!(found, expected));
    assert_eq!(found.len(), expected.len());
}
