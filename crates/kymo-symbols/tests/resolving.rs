//! Resolves a C++ library that is compiled on the spot.
#![cfg(target_os = "linux")]
#![allow(clippy::unwrap_used)]

use std::path::Path;
use std::process::Command;

use kymo_model::SystemSink;
use kymo_model::code::{Code, Image};
use kymo_symbols::{Binary, Resolver};
use kymo_testkit::Scratch;

const SOURCE: &str = "namespace game {
inline __attribute__((always_inline)) void poke(volatile int* p) { *p = 1; }
void step(volatile int* p) { poke(p); }
}";

fn resolve(then: &str, name: &str) -> Code {
    resolve_with(|_| Resolver::default(), then, name)
}

/// Builds `lib.so`, runs `then` beside it, and resolves the first instruction of `step` in the file `name`.
fn resolve_with(resolver_for: fn(&Path) -> Resolver, then: &str, name: &str) -> Code {
    let scratch = Scratch::default();
    let folder = scratch.folder.path();
    let shell =
        |script| assert!(Command::new("sh").args(["-ec", script]).current_dir(folder).status().unwrap().success());
    std::fs::write(folder.join("game.cpp"), SOURCE).unwrap();
    shell("c++ -g -O1 -shared -nostdlib -Wl,--build-id -fcf-protection=none -o lib.so game.cpp");
    let built = Binary::open(&folder.join("lib.so"), &[]).unwrap();
    let (build_id, text) = (built.build_id().to_vec(), built.section(".text").unwrap().0.start);
    shell(then);
    let image = Image { path: folder.join(name), build_id, addresses: 0x7000_0000..0x7100_0000, file_offset: 0 };
    describe(resolver_for(folder), image, text)
}

fn describe(resolver: Resolver, image: Image, offset: u64) -> Code {
    let loaded = kymo_testkit::record(|ingest| {
        let address = image.addresses.start + offset;
        ingest.map_image(1, image);
        ingest.native_code(1, address);
        resolver.finish(ingest.take_unresolved(), ingest);
    });
    let code = loaded.catalog().code[kymo_model::CodeId(0)].clone();
    assert_eq!(loaded.anomaly_counts() == [("image_changed", 1)], code.lines.is_empty());
    code
}

fn lines(code: &Code) -> Vec<(&str, u32)> {
    code.lines.iter().map(|line| (&*line.function, line.line)).collect()
}

#[test]
fn inlined_calls_and_lines_come_from_the_image_or_its_debug_file() {
    let split = "objcopy --only-keep-debug --compress-debug-sections lib.so lib.debug
        objcopy --strip-all --add-gnu-debuglink=lib.debug lib.so";
    for code in [resolve("", "lib.so"), resolve(split, "lib.so")] {
        assert_eq!(lines(&code), [("game::poke(int volatile*)", 2), ("game::step(int volatile*)", 3)]);
        assert!(code.lines[0].file.ends_with("game.cpp") && code.symbol == code.address);
    }
}

#[test]
fn a_stripped_library_still_names_what_it_exports() {
    assert_eq!(lines(&resolve("objcopy --strip-all lib.so", "lib.so")), [("game::step(int volatile*)", 0)]);
}

#[test]
fn another_build_or_another_kind_of_file_is_not_used() {
    let rebuild = "c++ -g -O2 -shared -nostdlib -Wl,--build-id=0x1234 -o lib.so game.cpp";
    for (then, name) in [(rebuild, "lib.so"), ("mkfifo pipe", "pipe"), ("", "game.cpp"), ("", "gone")] {
        let code = resolve(then, name);
        assert!(code.lines.is_empty() && Path::new(&code.image).ends_with(name), "{code:?}");
    }
}

#[test]
fn a_peers_file_is_opened_only_inside_the_folders_that_are_allowed() {
    let is_resolved = |name| {
        let resolver_for = |folder: &Path| Resolver::for_peers(&[folder.join("allowed")]);
        !resolve_with(resolver_for, "mkdir allowed; cp lib.so allowed", name).lines.is_empty()
    };
    assert_eq!(["allowed/lib.so", "allowed/../lib.so"].map(is_resolved), [true, false]);
    let is_at_home =
        std::env::home_dir().is_some_and(|home| home.parent().is_some() && std::env::temp_dir().starts_with(home));
    assert_eq!(is_resolved("lib.so"), is_at_home);
}
