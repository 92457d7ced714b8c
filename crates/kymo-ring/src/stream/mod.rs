//! A ring's content as a stream: a [`Preface`](crate::seat::Preface), and then blocks of [`Item`]s.
//!
//! Each block is compressed and checksummed by itself and names its ring, so several processes can append to one
//! file, and a reader finds the next block after a cut or damage.
//!
//! Over a socket, the program first sends [`GREETING`] and its token. The recorder sends [`Reply`]s.

mod block;
mod item;
mod tap;

pub use block::{Packer, Unpacked, Unpacker};
pub use item::Item;
pub use tap::{Tap, Window};

/// How a stream starts. Its last byte is the version of blocks, items, and the words and entries in them.
pub const MAGIC: [u8; 8] = *b"kymostr\x01";
/// How a connection starts.
pub const GREETING: [u8; 8] = *b"kymotcp\x01";
/// The size of the token that follows, which is padded with zeros.
pub const TOKEN_BYTES: usize = 128;

/// A token as it is sent, unless it is too long.
pub fn padded_token(token: &str) -> Option<[u8; TOKEN_BYTES]> {
    let mut padded = [0; TOKEN_BYTES];
    padded.get_mut(..token.len())?.copy_from_slice(token.as_bytes());
    Some(padded)
}

/// What a recorder says to a program.
#[derive(Clone, Copy, Debug)]
pub enum Reply {
    /// It will not record the program, which need not try again.
    Refused,
    /// A [control](crate::site::Table::set_control) has a new value.
    Set(u32, u64),
}

impl Reply {
    /// Its size.
    pub const BYTES: usize = 16;

    /// Its bytes.
    pub fn pack(self) -> [u8; Reply::BYTES] {
        match self {
            Reply::Refused => *b"kymo: refused.\r\n",
            Reply::Set(entry, value) => (u128::from(entry) << 64 | u128::from(value)).to_le_bytes(),
        }
    }

    /// The inverse of [`Reply::pack`]. What some other kind of server says is a refusal too.
    pub fn unpack(bytes: [u8; Reply::BYTES]) -> Reply {
        let both = u128::from_le_bytes(bytes);
        u32::try_from(both >> 64).map_or(Reply::Refused, |entry| Reply::Set(entry, both as u64))
    }
}
