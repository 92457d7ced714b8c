//! The cache of converted copies.

use std::fs;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};

use kymo_import::{Cache, Opened};
use kymo_testkit::{Loaded, Scratch};
use tempfile::TempDir;

use crate::writer::{File, packed, words};
use crate::{fixture_bytes, load};

const NO_LIMIT: u64 = u64::MAX;

struct Place(TempDir);

impl Place {
    fn new() -> Place {
        Place(tempfile::tempdir().unwrap())
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn cache(&self, limit_bytes: u64) -> Cache {
        Cache::new(self.path("cache"), limit_bytes)
    }

    fn add_trace(&self, name: &str) {
        fs::write(self.path(name), fixture_bytes("crash-v0.14.0.tracy")).unwrap();
    }

    /// Opens a trace, and says whether that took a conversion.
    fn open(&self, name: &str, limit_bytes: u64) -> (Opened, bool) {
        let converted = AtomicBool::new(false);
        let progress = |read, length| converted.store(read == length, Ordering::Relaxed);
        let opened = kymo_import::open(&self.path(name), Some(&self.cache(limit_bytes)), &progress).unwrap();
        assert_eq!(opened.reader.trace().path(), self.path(name));
        (opened, converted.into_inner())
    }

    fn cached(&self) -> Vec<PathBuf> {
        fs::read_dir(self.path("cache")).unwrap().map(|entry| entry.unwrap().path()).collect()
    }
}

fn zone_count(opened: &Opened) -> usize {
    Loaded::of(opened.reader.trace()).zones.len()
}

#[test]
fn a_file_is_converted_once_into_a_private_copy() {
    let place = Place::new();
    place.add_trace("a");
    let [(first, true), (second, false)] = [(); 2].map(|()| place.open("a", NO_LIMIT)) else { panic!("not cached") };
    assert_eq!(zone_count(&first), zone_count(&second));
    let [copy] = &place.cached()[..] else { panic!("{:?}", place.cached()) };
    assert!(copy.is_file());
    #[cfg(unix)]
    for path in [copy, &place.path("cache")] {
        assert_eq!(std::os::unix::fs::MetadataExt::mode(&path.metadata().unwrap()) & 0o077, 0);
    }
}

#[test]
fn a_kymo_trace_is_read_where_it_lies() {
    let (place, trace) = (Place::new(), Scratch::with(|_| {}));
    load(&trace.path, Some(&place.cache(NO_LIMIT))).unwrap();
    assert!(!place.path("cache").exists());
}

#[test]
fn a_file_that_changes_but_keeps_its_size_and_date_is_converted_again() {
    let place = Place::new();
    let mut sizes = Vec::new();
    for letter in [b"x", b"y"] {
        let file = File::default().with("source files", words(&[1]).add(4, &[1]).raw(letter).add(4, &[0]));
        fs::write(place.path("a"), packed(&file.body(), 1)).unwrap();
        let written = fs::File::options().write(true).open(place.path("a")).unwrap();
        written.set_modified(std::time::SystemTime::UNIX_EPOCH).unwrap();
        sizes.push(written.metadata().unwrap().len());
        assert_eq!(Loaded::of(place.open("a", NO_LIMIT).0.reader.trace()).blobs[0].name.as_bytes(), letter);
    }
    assert_eq!(sizes[0], sizes[1]);
}

#[test]
fn the_least_recently_used_copy_makes_room_and_other_files_stay() {
    let place = Place::new();
    ["a", "b", "c"].into_iter().for_each(|name| place.add_trace(name));
    let room_for_two = place.open("a", NO_LIMIT).0.reader.trace().file_bytes() * 5 / 2;
    fs::write(place.path("cache/mine.kymo"), vec![0; 1 << 20]).unwrap();
    let converted = ["b", "a", "c", "a", "c", "b"].map(|name| place.open(name, room_for_two).1);
    assert_eq!(converted, [true, false, true, false, false, true]);
    assert_eq!(place.cached().len(), 3);
    assert!(place.path("cache/mine.kymo").exists());
}

#[test]
fn a_copy_larger_than_the_bound_is_used_and_not_kept() {
    let place = Place::new();
    place.add_trace("a");
    assert!(zone_count(&place.open("a", 100).0) > 100);
    assert_eq!(place.cached(), Vec::<PathBuf>::new());
}

#[test]
fn a_copy_that_is_cut_is_replaced() {
    let place = Place::new();
    place.add_trace("a");
    let count = zone_count(&place.open("a", NO_LIMIT).0);
    fs::File::options().write(true).open(&place.cached()[0]).unwrap().set_len(1000).unwrap();
    let (opened, converted) = place.open("a", NO_LIMIT);
    assert_eq!((zone_count(&opened), converted), (count, true));
}

#[test]
fn conversions_at_the_same_time_leave_one_copy() {
    let place = Place::new();
    place.add_trace("a");
    let counts = std::thread::scope(|scope| {
        [(); 4].map(|()| scope.spawn(|| zone_count(&place.open("a", NO_LIMIT).0))).map(|thread| thread.join().unwrap())
    });
    assert!(counts.iter().all(|&count| count == counts[0] && count > 100));
    assert_eq!(place.cached().len(), 1);
}

#[test]
fn what_a_killed_conversion_left_is_removed_and_a_running_one_is_not() {
    let place = Place::new();
    place.add_trace("a");
    let [_, running] = ["killed", "running"].map(|name| {
        let draft = place.path(&format!("cache/kymo-converting-{name}"));
        fs::create_dir_all(&draft).and_then(|()| fs::write(draft.join("trace.kymo"), b"half")).unwrap();
        fs::File::create(draft.join("lock")).unwrap()
    });
    running.lock().unwrap();
    place.open("a", NO_LIMIT);
    let left = ["killed", "running"].map(|name| place.path(&format!("cache/kymo-converting-{name}")).exists());
    assert_eq!(left, [false, true]);
}

#[test]
fn a_cache_that_cannot_be_written_is_done_without() {
    let place = Place::new();
    place.add_trace("a");
    fs::write(place.path("cache"), "a file where the folder should be").unwrap();
    let (opened, _) = place.open("a", NO_LIMIT);
    assert!(opened.cache_failure.is_some() && zone_count(&opened) > 100);
}
