//! The wire protocol of Tracy's client.
//!
//! A recorder sends a [`greeting`] and reads a [`Reply`]. After a [`Welcome`], the client sends LZ4 blocks of events,
//! which a [`Decoder`] turns into calls on a sink. Events name things by their address in the program, so the decoder
//! also writes queries, which the recorder sends back. The answers are events too: the client's bytes alone are
//! enough to replay a session.
//!
//! What differs between versions is data, in `protocol`. `session` hands each event to the module for its family.

mod announcement;
mod blocks;
mod clock;
mod decoder;
mod embedded;
mod event;
mod facts;
mod frames;
pub(crate) mod gpu;
mod gpu_clock;
mod handshake;
mod locks;
pub(crate) mod meaning;
mod named;
mod protocol;
mod queries;
mod samples;
mod scheduling;
mod sections;
mod session;
mod sites;
mod stacks;
mod tags;
mod tracks;
mod zones;

pub use announcement::Announcement;
pub use blocks::{EXIT_NOTICE, MAX_BLOCK_BYTES};
pub use clock::Clock;
pub use decoder::{Decoder, Finished, LeftOut, Setup};
pub use handshake::{Reply, Welcome, greeting};
pub use protocol::Protocol;

/// Why some bytes cannot be from a Tracy client. Nothing after them can be decoded.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Malformed {
    /// The reply to the greeting is none that a client gives.
    #[error("its reply is not a Tracy handshake")]
    Handshake,
    /// A block claims more bytes than a client ever sends.
    #[error("a block claims {0} bytes, and the limit is {MAX_BLOCK_BYTES}")]
    BlockLength(u32),
    /// A block does not decompress.
    #[error("a block is not valid LZ4")]
    Compression,
    /// An event has a tag that the protocol lacks, or runs past the end of its block.
    #[error("an event with tag {0} is unknown or cut short")]
    Event(u8),
    /// It uses far more distinct addresses and threads than a program has.
    #[error("its distinct sites, names and threads take more than {} MiB", session::MAX_NAME_BYTES >> 20)]
    TooManyNames,
}
