//! The UDP packet with which a client that has no recorder says where it listens.

use super::event::Fields;
use super::meaning::lossy;

/// The first packets named no port, and meant this one.
const DEFAULT_PORT: u16 = 8086;
const MAX_NAME_BYTES: usize = 64;

/// What a waiting program says of itself, every three seconds.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Announcement {
    /// The program's name.
    pub program: String,
    /// The TCP port on which it listens.
    pub port: u16,
    /// The number of its protocol.
    pub protocol: u32,
    /// The OS's id of the program. Older clients do not say.
    pub pid: Option<u64>,
    /// For how long it has run; none if it no longer waits, as it has exited or has a recorder.
    pub active_seconds: Option<u32>,
}

impl Announcement {
    /// Reads a packet of version 0 to 3. Anything else gives `None`.
    pub fn parse(packet: &[u8]) -> Option<Announcement> {
        let mut fields = Fields(packet);
        // Versions 0 and 1 take 32 bits, where later ones have the port.
        let (protocol, port, pid) = match (fields.u16(), fields.u16()) {
            (0, 0) => (fields.u32(), DEFAULT_PORT, None),
            (1, 0) => (fields.u32(), fields.u32().try_into().ok()?, None),
            (2, port) => (fields.u32(), port, None),
            (3, port) => (fields.u32(), port, Some(u64::from_le_bytes(fields.try_bytes()?))),
            _ => return None,
        };
        let active_seconds = i32::from_le_bytes(fields.try_bytes()?).try_into().ok();
        let length = fields.0.iter().take(MAX_NAME_BYTES).position(|&byte| byte == 0)?;
        Some(Announcement { program: lossy(&fields.0[..length]), port, protocol, pid, active_seconds })
    }
}
