//! Finding programs by their announcements. No client here sends any: the tests do, on loopback.

use std::net::{SocketAddr, UdpSocket};
use std::time::Duration;

use kymo_capture::tracy::{Discovery, TracySource};
use kymo_formats::tracy::Announcement;
use kymo_model::Ending;

use crate::support::*;

fn packet(version: u16, port: u16, protocol: u32, active_seconds: i32, name: &str) -> Vec<u8> {
    let (protocol, wide_version) = (protocol.to_le_bytes(), u32::from(version).to_le_bytes());
    let head = match version {
        0 => [wide_version, protocol].concat(),
        1 => [wide_version, protocol, u32::from(port).to_le_bytes()].concat(),
        _ => [&version.to_le_bytes()[..], &port.to_le_bytes(), &protocol].concat(),
    };
    let pid = if version >= 3 { &77u64.to_le_bytes()[..] } else { &[] };
    [&head, pid, &active_seconds.to_le_bytes(), name.as_bytes(), &[0]].concat()
}

/// A listener for programs with `name` in theirs, to which these packets have been sent.
fn discovery_with(name: &str, packets: &[Vec<u8>]) -> Discovery {
    let (discovery, socket) = (Discovery::bind("127.0.0.1:0", name).unwrap(), UdpSocket::bind("127.0.0.1:0").unwrap());
    for packet in packets {
        socket.send_to(packet, discovery.address().unwrap()).unwrap();
    }
    discovery
}

#[test]
fn every_version_of_announcement_is_read_and_none_that_is_cut() {
    for (version, port, pid) in [(0, 8086, None), (1, 9000, None), (2, 9000, None), (3, 9000, Some(77))] {
        let packet = packet(version, 9000, 64, 12, "game");
        let expected = Announcement { program: "game".into(), port, protocol: 64, pid, active_seconds: Some(12) };
        assert_eq!(Announcement::parse(&packet), Some(expected));
        assert!((0..packet.len()).all(|length| Announcement::parse(&packet[..length]).is_none()));
    }
    assert_eq!(Announcement::parse(&packet(4, 9000, 64, 12, "game")), None);
}

#[test]
fn a_list_has_each_matching_program_that_still_waits_once() {
    let said = [(1, 5, "My Game"), (2, 5, "editor"), (3, 5, "game 2"), (1, 8, "My Game"), (3, -1, "game 2")];
    let mut packets = said.map(|(port, seconds, name)| packet(3, port, 83, seconds, name)).to_vec();
    packets.insert(0, vec![0xFF; 1000]);
    let [heard] = &discovery_with("GAME", &packets).list(Duration::from_millis(50))[..] else { panic!("not one") };
    assert_eq!((heard.address.to_string().as_str(), heard.announcement.active_seconds), ("127.0.0.1:1", Some(8)));
}

#[test]
fn a_program_that_is_heard_is_recorded_and_one_on_an_unknown_protocol_is_counted() {
    let mut unattended = Unattended::start(PLAIN, &["one_zone"]);
    let port = unattended.address.parse::<SocketAddr>().unwrap().port();
    let packets = [200, 82, 82].map(|protocol| packet(3, port, protocol, 1, "game"));
    let mut recording = Recording::of(TracySource::discover(discovery_with("", &packets)));
    assert_eq!(recording.until_ended(), Ending::Exited(None));
    assert!(unattended.program.wait().success());
    let trace = recording.finish();
    assert_eq!((trace.zones.len(), trace.anomaly_counts()), (1, vec![("unknown_protocol", 1)]));
}
