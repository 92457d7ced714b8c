//! Hearing the programs that wait for a recorder.

use std::net::{SocketAddr, UdpSocket};
use std::thread::sleep;
use std::time::{Duration, Instant};

use kymo_formats::tracy::Announcement;

use super::dial::REDIAL;
use crate::CaptureError;

/// Longer than any announcement.
const PACKET_BYTES: usize = 128;
/// A flood of packets must not hold up a recording.
const PACKETS_PER_POLL: usize = 64;
const MAX_LISTED: usize = 4096;

/// A program that has announced itself.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Heard {
    /// Where it listens.
    pub address: SocketAddr,
    /// What it said.
    pub announcement: Announcement,
}

/// Listens for Tracy clients' announcements. It sends nothing.
pub struct Discovery {
    socket: UdpSocket,
    /// In lower case.
    name: String,
}

impl Discovery {
    /// Where clients send their announcements, unless they are built otherwise.
    pub const DEFAULT_ADDRESS: &str = "0.0.0.0:8086";
    /// Long enough to hear every waiting program once.
    pub const ROUND: Duration = Duration::from_millis(3500);

    /// Listens at `HOST:PORT`, for programs that have `name` in theirs, in any case.
    pub fn bind(address: &str, name: &str) -> Result<Discovery, CaptureError> {
        let socket = UdpSocket::bind(address).and_then(|socket| socket.set_nonblocking(true).map(|()| socket));
        let socket = socket.map_err(CaptureError::io(format!("listen for Tracy programs at {address}")))?;
        Ok(Discovery { socket, name: name.to_lowercase() })
    }

    /// Where it listens.
    pub fn address(&self) -> std::io::Result<SocketAddr> {
        self.socket.local_addr()
    }

    /// Listens for this long, and gives the programs that are then still waiting, by address.
    pub fn list(&self, length: Duration) -> Vec<Heard> {
        let (started, mut waiting) = (Instant::now(), std::collections::BTreeMap::new());
        while started.elapsed() < length {
            sleep(REDIAL);
            for heard in self.poll() {
                waiting.remove(&heard.address);
                if heard.announcement.active_seconds.is_some() && waiting.len() < MAX_LISTED {
                    waiting.insert(heard.address, heard);
                }
            }
        }
        waiting.into_values().collect()
    }

    /// The announcements that have come since the last call.
    pub(super) fn poll(&self) -> impl Iterator<Item = Heard> {
        let mut packet = [0; PACKET_BYTES];
        let packets = std::iter::from_fn(move || {
            let (length, sender) = self.socket.recv_from(&mut packet).ok()?;
            Some((Announcement::parse(&packet[..length]), sender))
        });
        packets.take(PACKETS_PER_POLL).filter_map(|(announcement, mut address)| {
            let announcement = announcement.filter(|said| said.program.to_lowercase().contains(&self.name))?;
            address.set_port(announcement.port);
            Some(Heard { address, announcement })
        })
    }
}
