//! Writes Unreal traces of protocol 7, whose clock counts nanoseconds from `START`.

use prost::encoding::encode_varint;

pub const START: u64 = 1 << 40;

pub const U8: u8 = 0x00;
pub const U32: u8 = 0x02;
pub const U64: u8 = 0x03;
pub const I32: u8 = 0x12;
pub const F32: u8 = 0x42;
pub const BYTES: u8 = 0x80;
pub const U64S: u8 = 0x83;
pub const TEXT: u8 = 0x88;

pub enum Value<'a> {
    N(u64),
    B(&'a [u8]),
}

#[derive(Clone)]
pub struct Type {
    uid: u16,
    has_serial: bool,
    codes: Vec<u8>,
}

pub struct Writer {
    pub bytes: Vec<u8>,
    next_uid: u16,
}

impl Type {
    fn has_aux(&self) -> bool {
        self.codes.iter().any(|code| code & BYTES != 0)
    }

    fn body(&self, values: &[Value<'_>], shift: u8) -> Vec<u8> {
        let (mut fixed, mut aux) = (Vec::new(), Vec::new());
        for (index, (value, code)) in (0..).zip(values.iter().zip(&self.codes)) {
            match value {
                Value::N(number) => fixed.extend(&number.to_le_bytes()[..1 << (code & 3)]),
                // Any block may be split.
                Value::B(bytes) => bytes.chunks(1000).for_each(|part| {
                    aux.extend((1 << shift | index << 8 | (part.len() as u32) << 13).to_le_bytes());
                    aux.extend(part);
                }),
            }
        }
        aux.extend(self.has_aux().then_some(3 << shift));
        [fixed, aux].concat()
    }

    /// An event as a thread writes it. The serial is left out if the type has none.
    pub fn event(&self, serial: u32, values: &[Value<'_>]) -> Vec<u8> {
        let serial = &serial.to_le_bytes()[..if self.has_serial { 3 } else { 0 }];
        [&(self.uid << 1 | 1).to_le_bytes(), serial, &self.body(values, 1)].concat()
    }
}

fn framed(uid: u16, body: &[u8]) -> Vec<u8> {
    [&uid.to_le_bytes(), &(body.len() as u16).to_le_bytes(), body].concat()
}

/// The data of an `EventBatchV3`: times, each with the id word of a begin, or none for an end.
pub fn batch(steps: &[(u64, Option<u64>)]) -> Vec<u8> {
    let (mut data, mut last) = (Vec::new(), 0);
    for &(time, id) in steps {
        encode_varint((START + time - last) << 2 | u64::from(id.is_some()), &mut data);
        id.into_iter().for_each(|id| encode_varint(id, &mut data));
        last = START + time;
    }
    data
}

pub fn marker(enters: bool, time: u64) -> Vec<u8> {
    (time << 8 | if enters { 16 } else { 18 }).to_le_bytes().to_vec()
}

impl Default for Writer {
    fn default() -> Writer {
        let mut writer = Writer { bytes: b"ECRT\x04\x07".to_vec(), next_uid: 16 };
        let new_trace = writer.declare("$Trace.NewTrace", false, &[("StartCycle", U64), ("CycleFrequency", U64)]);
        writer.important(&new_trace, &[Value::N(START), Value::N(1_000_000_000)]);
        writer
    }
}

impl Writer {
    pub fn send(&mut self, stream: u16, payload: &[u8]) {
        for part in payload.chunks(4000) {
            self.bytes.extend([&(part.len() as u16 + 4).to_le_bytes(), &stream.to_le_bytes(), part].concat());
        }
    }

    pub fn declare(&mut self, name: &str, has_serial: bool, fields: &[(&str, u8)]) -> Type {
        let kind = Type { uid: self.next_uid, has_serial, codes: fields.iter().map(|(_, code)| *code).collect() };
        self.next_uid += 1;
        let ((logger, event), mut offset) = (name.split_once('.').expect("a logger and an event"), 0);
        let flags = u8::from(kind.has_aux()) << 1 | u8::from(!has_serial) << 2;
        let mut body = kind.uid.to_le_bytes().to_vec();
        body.extend([fields.len() as u8, flags, logger.len() as u8, event.len() as u8]);
        for &(name, code) in fields {
            let size = if code & BYTES == 0 { 1 << (code & 3) } else { 0 };
            body.extend([0, 0xCC, offset, 0, size, 0, code, name.len() as u8]);
            offset += size;
        }
        body.extend([logger, event].into_iter().chain(fields.iter().map(|(name, _)| *name)).flat_map(str::bytes));
        self.send(0, &framed(0, &body));
        kind
    }

    pub fn important(&mut self, kind: &Type, values: &[Value<'_>]) {
        self.send(1, &framed(kind.uid, &kind.body(values, 0)));
    }

    /// The types of scope specs and of batches.
    pub fn declare_scopes(&mut self) -> (Type, Type) {
        let spec = self.declare("CpuProfiler.EventSpec", false, &[("Id", U32), ("Name", TEXT)]);
        (spec, self.declare("CpuProfiler.EventBatchV3", false, &[("Data", BYTES)]))
    }
}
