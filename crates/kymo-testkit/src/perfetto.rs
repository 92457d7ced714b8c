//! Writes Perfetto's protobuf by field numbers.

use prost::encoding::encode_varint;

#[derive(Clone, Default)]
pub struct Message(pub Vec<u8>);

pub fn message() -> Message {
    Message::default()
}

impl Message {
    fn tagged(mut self, number: u64, wire_type: u64) -> Message {
        encode_varint(number << 3 | wire_type, &mut self.0);
        self
    }

    pub fn int(mut self, number: u64, value: i64) -> Message {
        self = self.tagged(number, 0);
        encode_varint(value as u64, &mut self.0);
        self
    }

    pub fn word(mut self, number: u64, value: u64) -> Message {
        self = self.tagged(number, 1);
        self.0.extend(value.to_le_bytes());
        self
    }

    pub fn with(mut self, number: u64, bytes: impl AsRef<[u8]>) -> Message {
        self = self.tagged(number, 2);
        encode_varint(bytes.as_ref().len() as u64, &mut self.0);
        self.0.extend(bytes.as_ref());
        self
    }

    pub fn packed(self, number: u64, values: &[u64]) -> Message {
        let mut bytes = Vec::new();
        values.iter().for_each(|&value| encode_varint(value, &mut bytes));
        self.with(number, bytes)
    }
}

impl AsRef<[u8]> for Message {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}

pub fn trace(packets: impl IntoIterator<Item = Message>) -> Vec<u8> {
    packets.into_iter().fold(message(), |trace, packet| trace.with(1, packet)).0
}

/// A packet of sequence 1.
pub fn packet() -> Message {
    message().int(10, 1)
}

/// The descriptor of track 1: the thread `main`, 8 of process 7.
pub fn main_thread() -> Message {
    packet().with(60, message().int(1, 1).with(4, message().int(1, 7).int(2, 8).with(5, "main")))
}

pub fn begin(track: i64, name: &str) -> Message {
    message().int(9, 1).int(11, track).with(23, name)
}

pub fn end(track: i64) -> Message {
    message().int(9, 2).int(11, track)
}

/// The packet of a track event.
pub fn at(time: i64, event: Message) -> Message {
    packet().int(8, time).with(11, event)
}

/// An entry of interned data.
pub fn entry(id: i64, text: &str) -> Message {
    message().int(1, id).with(2, text)
}
