//! The real client of every protocol. With `KYMO_UPDATE_FIXTURES` set, its session becomes that protocol's fixture.

use std::fs;
use std::process::Command;

use kymo_formats::tracy::Protocol;
use kymo_model::ZoneStatus;
use kymo_model::code::BlobKind;
use kymo_testkit::Scratch;

use crate::everything::{check_everything, site_totals};
use crate::stream::{HOST_BYTES, Stream, fixture_path};
use crate::support::*;

fn built(name: &str, protocol: &Protocol) -> String {
    format!("{}/{name}-{}", env!("OUT_DIR"), protocol.version)
}

fn output_of(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn every_tag_and_size_is_that_of_the_clients_header() {
    for protocol in Protocol::ALL {
        let header = fs::read_to_string(built("queue", protocol) + ".hpp").unwrap();
        let (_, names) = header.split_once("enum class QueueType : uint8_t").unwrap();
        let names = names.split_once("NUM_TYPES").unwrap().0.split(['{', ',']).map(str::trim);
        let sizes = output_of(Command::new(built("reference", protocol)).arg("sizes"));
        let sizes = sizes.lines().map(|size| size.parse().unwrap());
        assert_eq!(protocol.events(), names.filter(|name| !name.is_empty()).zip(sizes).collect::<Vec<_>>());
    }
}

#[test]
fn each_sites_total_is_what_the_clients_own_headers_read() {
    for protocol in Protocol::ALL {
        // A client tells the path that it was run by.
        let mut program = command(&format!("./everything-{}", protocol.version), &[]);
        program.current_dir(env!("OUT_DIR"));
        let (mut stream, _) = Stream::capture(&Unattended::of(program), protocol.version, true);
        let host = stream.handshake.last_chunk_mut::<HOST_BYTES>().unwrap();
        host.fill(0);
        host[..9].copy_from_slice(b"OS: Linux");

        let scratch = Scratch::default();
        fs::write(&scratch.path, stream.bytes()).unwrap();
        let totals =
            output_of(Command::new(built("reference", protocol)).stdin(fs::File::open(&scratch.path).unwrap()));
        assert_eq!(site_totals(&stream.replay()), totals, "{protocol}");
        if std::env::var_os("KYMO_UPDATE_FIXTURES").is_some() {
            fs::write(fixture_path(protocol, "stream"), stream.bytes()).unwrap();
            fs::write(fixture_path(protocol, "totals"), totals).unwrap();
        }
    }
}

#[test]
fn each_client_is_found_and_recorded_with_its_source() {
    for protocol in Protocol::ALL {
        let (mut recording, mut program) = Recording::start(command(&built("everything", protocol), &[]));
        recording.source.embed_source();
        assert!(recording.until_exit(&mut program).success());
        let trace = recording.finish();
        check_everything(&trace, protocol);
        let blob = |kind, name| trace.blobs.iter().find(|blob| blob.kind == kind && blob.name == name).unwrap();
        assert_eq!(
            blob(BlobKind::Source, "programs/everything.cpp").bytes,
            fs::read("programs/everything.cpp").unwrap()
        );
        assert!(!blob(BlobKind::MachineCode, "leak()").bytes.is_empty());
    }
}

#[test]
fn each_client_reports_its_crash_with_the_stack() {
    for protocol in Protocol::ALL {
        let (mut recording, mut program) = Recording::start(command(&built("everything", protocol), &["crash"]));
        assert!(!recording.until_exit(&mut program).success());
        let trace = recording.finish();
        let (crash, fault) = (&trace.catalog().crashes[0], trace.zone("fault"));
        assert_eq!((crash.track, fault.status), (fault.id.track, ZoneStatus::Unfinished));
        assert!(crash.reason.ends_with("Fault address: 0x10") && fault.start <= crash.time, "{crash:?}");
        assert!(trace.functions(crash.stack.unwrap()).windows(2).any(|pair| pair == ["fault()", "doomed()"]));
    }
}
