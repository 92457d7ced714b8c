//! A socket to a client that never blocks, with the bytes that have come and those yet to go.

use std::io::{self, ErrorKind, Read, Write};
use std::net::{SocketAddr, TcpStream};
use std::time::Duration;

use kymo_formats::tracy::MAX_BLOCK_BYTES;

/// What [`Link::receive`] found.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Received {
    More,
    Nothing,
    Closed,
}

pub(super) struct Link {
    stream: TcpStream,
    input: Box<[u8]>,
    /// The unread bytes are `input[start..end]`.
    start: usize,
    end: usize,
    pub output: Vec<u8>,
}

impl Link {
    pub fn connect(address: SocketAddr, timeout: Duration) -> io::Result<Link> {
        let stream = TcpStream::connect_timeout(&address, timeout)?;
        // Dialling a free port on this machine can reach the dialling socket itself.
        if stream.local_addr()? == address {
            return Err(ErrorKind::ConnectionRefused.into());
        }
        stream.set_nodelay(true)?;
        stream.set_nonblocking(true)?;
        Ok(Link { stream, input: vec![0; 2 * MAX_BLOCK_BYTES].into(), start: 0, end: 0, output: Vec::new() })
    }

    pub fn unread(&self) -> &[u8] {
        &self.input[self.start..self.end]
    }

    pub fn consume(&mut self, length: usize) {
        self.start += length;
    }

    /// Reads what has arrived. Call it only when less than a whole block is unread.
    pub fn receive(&mut self) -> Received {
        if self.start == self.end || self.start > MAX_BLOCK_BYTES {
            self.input.copy_within(self.start..self.end, 0);
            (self.start, self.end) = (0, self.end - self.start);
        }
        match self.stream.read(&mut self.input[self.end..]) {
            Ok(length @ 1..) => {
                self.end += length;
                Received::More
            }
            Err(error) if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted) => Received::Nothing,
            _ => Received::Closed,
        }
    }

    /// Writes as much of the output as fits. A failure is left for [`Link::receive`] to find, after it has read
    /// what a dying client did send.
    pub fn send(&mut self) {
        if !self.output.is_empty()
            && let Ok(length) = self.stream.write(&self.output)
        {
            self.output.drain(..length);
        }
    }
}
