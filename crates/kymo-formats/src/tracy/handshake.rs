//! The uncompressed bytes that open a connection.

use super::clock::Clock;
use super::event::Fields;
use super::meaning::lossy;
use super::{Malformed, Protocol};

/// Without the fields about the timer, which differ between versions.
const WELCOME_BYTES: usize = 1162;
/// An on-demand client adds its count of frames and the current time.
const ON_DEMAND_BYTES: usize = 16;
const ON_DEMAND_FLAG: u8 = 1;
const SENDS_CODE_FLAG: u8 = 4;
const SPLIT_SAMPLES_FLAG: u8 = 8;
const UNMARKED_SAMPLES_FLAG: u8 = 16;

/// What a recorder sends first, to ask for this version of the protocol.
pub fn greeting(version: u32) -> Vec<u8> {
    [b"TracyPrf".as_slice(), &version.to_le_bytes()].concat()
}

/// The first byte of a client's answer to a [`greeting`]. It is the same in every version.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reply {
    /// The connection has begun, and a [`Welcome`] follows.
    Accepted,
    /// It speaks some other version. It hangs up, keeps its events and listens again.
    OtherProtocol,
    /// It has had its one connection.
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
    /// Whether it keeps events only while a recorder is connected, and accepts one connection after another.
    pub on_demand: bool,
    /// Its counter, which reads 0 at its start.
    pub clock: Clock,
    /// How many marks of the default frame set came before this connection, and will not be sent.
    pub(super) missed_marks: u64,
    /// Whether it answers queries for source files and machine code.
    pub(super) sends_code: bool,
    /// Whether a sample's kernel and user halves come apart.
    pub(super) splits_samples: bool,
    /// Whether the samples of context switches come like those of the timer.
    pub(super) mixes_samples: bool,
}

impl Welcome {
    /// Reads the bytes after [`Reply::Accepted`], and says how many it used. Gives `None` until all have come.
    pub fn parse(protocol: &Protocol, bytes: &[u8]) -> Result<Option<(Welcome, usize)>, Malformed> {
        let timer_bytes = protocol.dialect().timer_bytes;
        if bytes.len() < WELCOME_BYTES + timer_bytes {
            return Ok(None);
        }
        let mut fields = Fields(bytes);
        let ns_per_tick = fields.f64();
        let start_ticks = fields.i64();
        let ready_ticks = fields.i64();
        fields.0 = &fields.0[timer_bytes..];
        let start_unix_seconds = fields.u64();
        let executable_time = fields.u64();
        let pid = fields.u64();
        let _sampling_period = fields.i64();
        let flags = fields.u8();
        let _cpu = fields.bytes::<17>();
        let program = padded_text(&fields.bytes::<64>())?;
        let host = padded_text(&fields.bytes::<1024>())?;

        let clock = Clock::new(start_ticks, ns_per_tick).ok_or(Malformed::Handshake)?;
        let on_demand = flags & ON_DEMAND_FLAG != 0;
        let length = WELCOME_BYTES + timer_bytes + if on_demand { ON_DEMAND_BYTES } else { 0 };
        let welcome = Welcome {
            pid,
            program,
            host,
            start_unix_seconds,
            start_ticks,
            ready_ns: clock.time(ready_ticks),
            on_demand,
            clock,
            missed_marks: if on_demand { fields.u64() } else { 0 },
            // It sends only files older than its executable, and aborts if it cannot tell.
            sends_code: flags & SENDS_CODE_FLAG != 0 && executable_time != 0,
            splits_samples: flags & SPLIT_SAMPLES_FLAG != 0,
            mixes_samples: flags & UNMARKED_SAMPLES_FLAG != 0,
        };
        Ok((bytes.len() >= length).then_some((welcome, length)))
    }
}

/// Text with at least one zero after it, and nothing else. Noise does not look like that.
fn padded_text(bytes: &[u8]) -> Result<String, Malformed> {
    let (text, padding) = bytes.split_at(bytes.iter().position(|&byte| byte == 0).ok_or(Malformed::Handshake)?);
    if padding.iter().all(|&byte| byte == 0) { Ok(lossy(text.trim_ascii_end())) } else { Err(Malformed::Handshake) }
}
