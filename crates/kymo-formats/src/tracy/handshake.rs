//! The uncompressed bytes that open a session.

use super::Malformed;
use super::clock::Clock;
use super::event::{Fields, lossy};

const WELCOME_BYTES: usize = 1170;
/// An on-demand client adds its count of frames and the current time.
const ON_DEMAND_BYTES: usize = 16;
const ON_DEMAND_FLAG: u8 = 1;

/// What a recorder sends first, to ask for this version of the protocol.
pub fn greeting(version: u32) -> Vec<u8> {
    [b"TracyPrf".as_slice(), &version.to_le_bytes()].concat()
}

/// The first byte of a client's answer to a [`greeting`]. It is the same in every version.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reply {
    /// The session has begun, and a [`Welcome`] follows.
    Accepted,
    /// It speaks some other version. It hangs up, keeps its events and listens again.
    OtherProtocol,
    /// It has had its one session.
    AlreadyUsed,
}

impl TryFrom<u8> for Reply {
    type Error = Malformed;

    fn try_from(byte: u8) -> Result<Reply, Malformed> {
        match byte {
            1 => Ok(Reply::Accepted),
            2 => Ok(Reply::OtherProtocol),
            3 => Ok(Reply::AlreadyUsed),
            _ => Err(Malformed::Handshake),
        }
    }
}

/// What a client says of itself before its first event.
#[derive(Clone, Debug)]
pub struct Welcome {
    /// The OS's id of the program.
    pub pid: u64,
    /// The program's name.
    pub program: String,
    /// Several lines about its machine.
    pub host: String,
    /// When it started, in whole seconds since the Unix epoch.
    pub start_unix_seconds: u64,
    /// When it started, on its own counter.
    pub start_ticks: i64,
    /// How long after its start it was ready to listen, in nanoseconds.
    pub ready_ns: i64,
    /// Whether it keeps events only while a recorder is connected, and accepts one session after another.
    pub on_demand: bool,
    pub(super) clock: Clock,
}

impl Welcome {
    /// Reads the bytes after [`Reply::Accepted`], and says how many it used. Gives `None` until all have come.
    pub fn parse(bytes: &[u8]) -> Result<Option<(Welcome, usize)>, Malformed> {
        let Some(mut fields) = bytes.get(..WELCOME_BYTES).map(Fields) else { return Ok(None) };
        let ns_per_tick = fields.f64();
        let start_ticks = fields.i64();
        let ready_ticks = fields.i64();
        let _timer_resolution = fields.u64();
        let start_unix_seconds = fields.u64();
        let _executable_time = fields.u64();
        let pid = fields.u64();
        let _sampling_period = fields.i64();
        let on_demand = fields.u8() & ON_DEMAND_FLAG != 0;
        let _cpu = fields.bytes::<17>();
        let program = padded_text(&fields.bytes::<64>())?;
        let host = padded_text(&fields.bytes::<1024>())?;

        let clock = Clock::new(start_ticks, ns_per_tick).ok_or(Malformed::Handshake)?;
        let ready_ns = clock.time(ready_ticks);
        let length = WELCOME_BYTES + if on_demand { ON_DEMAND_BYTES } else { 0 };
        let welcome = Welcome { pid, program, host, start_unix_seconds, start_ticks, ready_ns, on_demand, clock };
        Ok((bytes.len() >= length).then_some((welcome, length)))
    }
}

/// Text with at least one zero after it, and nothing else. Noise does not look like that.
fn padded_text(bytes: &[u8]) -> Result<String, Malformed> {
    let (text, padding) = bytes.split_at(bytes.iter().position(|&byte| byte == 0).ok_or(Malformed::Handshake)?);
    if padding.iter().all(|&byte| byte == 0) { Ok(lossy(text.trim_ascii_end())) } else { Err(Malformed::Handshake) }
}
