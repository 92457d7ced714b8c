//! kymo-c, from programs that the system's compilers build.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::process::Command;

use kymo_model::system::Access;
use kymo_model::{Colour, FrameSet, PlotStyle, PlotUnit};
use kymo_testkit::{Loaded, Scratch};

use crate::recorded::{faults, load, outline, record, run};
use crate::{fields, messages};

const HERE: &str = env!("CARGO_MANIFEST_DIR");

#[derive(Clone, Copy)]
enum Link {
    Static,
    Shared,
    /// Without `KYMO_ENABLE`.
    Nothing,
}

/// Cargo puts a dependency's libraries beside the test.
fn libraries() -> PathBuf {
    std::env::current_exe().unwrap().parent().unwrap().into()
}

/// Gives a folder whose `path` is the program.
fn build(source: &str, standard: &str, link: Link) -> Scratch {
    let (program, mut command) = (Scratch::default(), Command::new(if source.ends_with(".c") { "cc" } else { "c++" }));
    command.args(["-Wall", "-Wextra", "-Wpedantic", "-Wshadow", "-Wconversion", "-Werror", "-pthread"]);
    command.args([
        format!("-std={standard}"),
        format!("-I{HERE}/../kymo-c/include"),
        format!("{HERE}/programs/{source}"),
    ]);
    match link {
        Link::Static => command.arg("-DKYMO_ENABLE").arg(libraries().join("libkymo_c.a")).arg("-Wl,--strip-debug"),
        Link::Shared => {
            let search = format!("-Wl,--disable-new-dtags,-rpath,{}", libraries().display());
            command.arg("-DKYMO_ENABLE").arg(libraries().join("libkymo_c.so")).arg(search)
        }
        Link::Nothing => command.arg("-O1"),
    };
    run(command.arg("-o").arg(&program.path));
    program
}

fn check_zones(trace: &Loaded) {
    assert_eq!(outline(trace)[..4], [("outer", 0), ("coloured", 1), ("named", 1), ("script", 2)]);
    let outer = trace.zone("outer");
    let all = format!("bool=true bytes=abc float=0.5 int=-3 name=ready pointer=0x10 uint={}", u64::MAX);
    assert_eq!(fields(&outer.fields), all);
    let notes = (outer.text.as_deref(), outer.label.as_deref(), outer.colour);
    assert_eq!(notes, (Some("a line"), Some("7"), Some(Colour(0xff0000))));
    assert!(trace.functions(outer.stack.unwrap()).contains(&"zones"), "{:?}", trace.functions(outer.stack.unwrap()));
    let site = |name| &trace.catalog().sites[trace.zone(name).site];
    assert!(site("outer").function == "zones" && site("outer").file.ends_with("everything.c"));
    assert_eq!((site("outer").colour, site("coloured").colour), (None, Some(Colour(0x4080ff))));
    assert_eq!((&*site("script").function, &*site("script").file, site("script").line), ("think", "game.lua", 12));
}

fn check_moving_work(trace: &Loaded) {
    let request = trace.zone("request");
    let notes = (request.text.as_deref(), request.label.as_deref(), request.colour, request.stack.is_some());
    assert_eq!(notes, (Some("GET"), Some("/index"), Some(Colour(0x00ff00)), true));
    assert!(fields(&request.fields).contains("status=200"));
    let [send, receive, job] = ["send", "receive", "job"].map(|name| trace.zone(name));
    assert_eq!((&*receive.track, &*job.track), ("worker", "fiber 1"));
    let arrows: Vec<_> = trace.flows.iter().map(|flow| (flow.from.0, flow.to.0)).collect();
    assert_eq!(arrows, [(send.id, receive.id), (receive.id, job.id)]);
}

fn check_instants(trace: &Loaded) {
    let catalog = trace.catalog();
    assert_eq!([FrameSet::DEFAULT, "load"].map(|set| trace.frames_of(set).len()), [1, 1]);
    assert_eq!(trace.images.iter().map(|image| (image.size, image.flipped)).collect::<Vec<_>>(), [((8, 4), true)]);
    assert_eq!(trace.values_of("heap"), [1.0, 2.0]);
    let style = PlotStyle { unit: PlotUnit::Bytes, stepped: true, hollow: true, colour: Some(Colour(0x123456)) };
    assert!(catalog.plots.iter().any(|(_, plot)| plot.name == "heap" && plot.style == style));
    assert_eq!(messages(trace), ["info 3 of four", &format!("warning {:>600}", "long"), "fatal the end"]);
    assert_eq!((trace.messages[2].colour, trace.messages[2].stack.is_some()), (Some(Colour(0xff)), true));

    let mut events: Vec<_> =
        trace.events.iter().map(|it| (&*it.name, it.category.as_deref(), fields(&it.fields))).collect();
    events.sort();
    let grow = ("gc.grow", Some("gc"), "2=false arena=nursery (0x20) by=4096".into());
    assert_eq!(events, [("gc.check", Some("gc"), "ok=true".into()), grow, ("tick", None, String::new())]);
    let [(collection, notes)] = &trace.collections[..] else { panic!("{:?}", trace.collections) };
    let sizes = (collection.condemned_bytes, collection.survived_bytes);
    assert_eq!((&*catalog.names[collection.reason], sizes, &*fields(notes)), ("full", (100, 40), "generation=1"));
    assert_eq!(catalog.names[trace.pauses[0].kind], "flip");
}

fn holds(trace: &Loaded) -> Vec<(&str, Access)> {
    let catalog = trace.catalog();
    assert!(trace.locks.iter().all(|hold| hold.released));
    trace.locks.iter().map(|hold| (&*catalog.sites[catalog.locks[hold.lock].site].name, hold.access)).collect()
}

fn check_resources(trace: &Loaded) {
    let catalog = trace.catalog();
    assert_eq!(holds(trace), [("table", Access::Shared)]);
    let blocks = trace.allocations.iter();
    let blocks =
        blocks.map(|it| (&*catalog.pools[it.pool].name, it.size, it.freed.is_some(), it.allocated.stack.is_some()));
    let expected = [("default", 10, true, false), ("default", 20, false, false), ("arena", 30, true, true)];
    assert_eq!(blocks.collect::<Vec<_>>(), expected);
    let shadows = trace.zone("shadows");
    assert_eq!((&*shadows.track, shadows.end - shadows.start), ("graphics", 1000));
    let parameters: Vec<_> =
        catalog.parameters.values().map(|it| format!("{} {:?} {}", it.name, it.kind, it.value)).collect();
    for wanted in ["quality Integer 3", "fog Switch 1", "reload Trigger 0"] {
        assert!(parameters.iter().any(|found| found == wanted), "{wanted} in {parameters:?}");
    }
}

fn c_records_everything(link: Link) {
    let program = build("everything.c", "c99", link);
    let trace = record(&mut Command::new(&program.path));
    assert_eq!(faults(&trace), []);
    check_zones(&trace);
    check_moving_work(&trace);
    check_instants(&trace);
    check_resources(&trace);

    let trace = record(Command::new(&program.path).arg("carelessly"));
    assert_eq!(trace.zone("caf\u{fffd}").text.as_deref(), Some("\u{fffd}"));
    assert_eq!((trace.zones.len(), trace.images.len(), trace.allocations.len()), (3, 0, 0));
    assert_eq!(messages(&trace), ["info ", "info survived"]);
    run(Command::new(&program.path).arg("carelessly").env_remove("KYMO"));

    let scratch = Scratch::default();
    let ring = [b"ring:", scratch.folder.path().as_os_str().as_bytes(), b"/caf\xe9.ring"].concat();
    run(Command::new(&program.path).arg(OsStr::from_bytes(&ring)).arg(&scratch.path).env_remove("KYMO"));
    let files = scratch.folder.path().read_dir().unwrap().map(|entry| entry.unwrap().path());
    // The ring, what was saved, and the snapshot.
    assert_eq!(files.map(|file| load(&file).zones.len()).collect::<Vec<_>>(), [4; 3]);
}

#[test]
fn c_records_everything_through_the_static_library() {
    c_records_everything(Link::Static);
}

#[test]
fn c_records_everything_through_the_shared_library() {
    c_records_everything(Link::Shared);
}

#[test]
fn cpp_records_scopes_values_and_locks() {
    for (standard, link, readers) in [("c++11", Link::Static, 0), ("c++17", Link::Shared, 1)] {
        let trace = record(&mut Command::new(&build("scopes.cpp", standard, link).path));
        assert_eq!(outline(&trace), [("outer scope", 0), ("first", 1), ("second", 2), ("throws", 3), ("job 7", 1)]);
        assert_eq!(fields(&trace.zones[0].fields), format!("buffer=mutable string={}", "s".repeat(20)));
        assert_eq!(
            fields(&trace.events[0].fields),
            format!("a=true b=-1 c=2 d=0.25 e=-2 f={} g=0x30 h=9", "t".repeat(20))
        );
        let count = |name, access| holds(&trace).iter().filter(|hold| **hold == (name, access)).count();
        assert_eq!((count("member", Access::Exclusive), count("table", Access::Shared)), (2, readers));
        assert!(count("global", Access::Exclusive) >= 3 && count("recursive", Access::Exclusive) >= 1);
        assert_eq!((trace.catalog().locks.iter().count(), faults(&trace)), (4 + readers, vec![]));
    }
}

#[test]
fn without_the_definition_nothing_is_left() {
    for (source, standard, zone) in [("everything.c", "c99", "outer"), ("scopes.cpp", "c++17", "outer scope")] {
        let program = build(source, standard, Link::Nothing);
        run(&mut Command::new(&program.path));
        let bytes = std::fs::read(&program.path).unwrap();
        assert!(!String::from_utf8_lossy(&bytes).contains(zone));
        assert!(!run(Command::new("nm").arg(&program.path)).contains("kymo_zone"));
    }
}

#[test]
fn a_program_may_report_from_its_own_malloc() {
    let trace = record(&mut Command::new(&build("malloc.c", "c99", Link::Shared).path));
    let ours = trace.allocations.iter().find(|block| block.size == 12345).unwrap();
    assert!(trace.functions(ours.allocated.stack.unwrap()).contains(&"main"));
    assert_eq!(outline(&trace), [("work", 0)]);
}

#[test]
fn the_cmake_example_builds_and_records() {
    let scratch = Scratch::default();
    let (folder, libraries) = (scratch.folder.path(), format!("-DKYMO_LIBRARY_DIR={}", libraries().display()));
    run(Command::new("cmake").arg(format!("{HERE}/../kymo-c/example")).arg(libraries).current_dir(folder));
    run(Command::new("cmake").arg("--build").arg(folder));
    let trace = record(&mut Command::new(folder.join("game")));
    assert_eq!((trace.zones_named("fall").len(), trace.locks.len(), trace.frames.len()), (200, 200, 99));
}

#[test]
fn the_manuals_program_builds_with_cmake_and_by_hand() {
    let page = std::fs::read_to_string(format!("{HERE}/../../docs/c.md")).unwrap();
    let block = |language: &str| page.split("```").find_map(|block| block.strip_prefix(language)).unwrap();
    let scratch = Scratch::default();
    let folder = scratch.folder.path();
    let world = "#include <mutex>\n#include <vector>\nstruct World { std::vector<int> bodies{1, 2}; void step() {} };";
    let main = "int main() { World world; update(world); }";
    std::fs::write(folder.join("game.cpp"), [world, block("cpp"), main].concat()).unwrap();
    let project = "cmake_minimum_required(VERSION 3.16)\nproject(game CXX)\nadd_executable(game game.cpp)";
    std::fs::write(folder.join("CMakeLists.txt"), [project, block("cmake")].concat()).unwrap();
    std::fs::create_dir(folder.join("target")).unwrap();
    let checkout = PathBuf::from(HERE).join("../..");
    for (link, to) in [("crates", checkout.join("crates")), ("kymo", checkout), ("target/release", libraries())] {
        std::os::unix::fs::symlink(to, folder.join(link)).unwrap();
    }

    let by_hand = page.lines().find(|line| line.starts_with("    c++ ")).unwrap();
    let with_cmake = "cmake -B build -DKYMO_LIBRARY_DIR=target/release && cmake --build build";
    for (commands, program) in [(by_hand, "a.out"), (with_cmake, "build/game")] {
        run(Command::new("sh").args(["-c", commands]).current_dir(folder));
        let trace = record(&mut Command::new(folder.join(program)));
        assert_eq!((&*fields(&trace.zone("physics").fields), trace.locks.len()), ("bodies=2", 1));
    }
}
