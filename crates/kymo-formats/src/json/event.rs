//! The parts of one event, which may come in any order.

use kymo_model::Sink;

use super::reader::Reader;
use super::scanner::{Scanner, Stop, Token};

/// Each part has the name of its key.
#[derive(Default)]
pub struct Event<'a> {
    pub ph: Token<'a>,
    pub name: Token<'a>,
    pub cat: Token<'a>,
    pub ts: Token<'a>,
    pub dur: Token<'a>,
    pub pid: Token<'a>,
    pub tid: Token<'a>,
    pub args: Token<'a>,
    pub id: Token<'a>,
    pub id2: Token<'a>,
    pub scope: Token<'a>,
    pub s: Token<'a>,
    pub bp: Token<'a>,
    pub bind_id: Token<'a>,
    pub flow_in: Token<'a>,
    pub flow_out: Token<'a>,
    pub sf: Token<'a>,
    pub stack: Token<'a>,
}

impl<'a> Event<'a> {
    #[inline(always)]
    fn part(&mut self, key: &[u8]) -> Option<&mut Token<'a>> {
        Some(match key {
            b"ph" => &mut self.ph,
            b"name" => &mut self.name,
            b"cat" => &mut self.cat,
            b"ts" => &mut self.ts,
            b"dur" => &mut self.dur,
            b"pid" => &mut self.pid,
            b"tid" => &mut self.tid,
            b"id" => &mut self.id,
            b"id2" => &mut self.id2,
            b"scope" => &mut self.scope,
            b"s" => &mut self.s,
            b"bp" => &mut self.bp,
            b"bind_id" => &mut self.bind_id,
            b"flow_in" => &mut self.flow_in,
            b"flow_out" => &mut self.flow_out,
            b"sf" => &mut self.sf,
            b"stack" => &mut self.stack,
            _ => return None,
        })
    }

    /// Scans an object. Its arguments become the reader's notes on the way.
    #[inline(always)]
    pub fn scan(&mut self, scanner: &mut Scanner<'a>, reader: &mut Reader<'_, impl Sink>) -> Result<(), Stop> {
        scanner.expect(b'{')?;
        reader.notes.clear();
        while let Some(key) = scanner.key()? {
            if key.bare() == b"args" && scanner.peek()? == b'{' {
                let mut inner = *scanner;
                let outcome = reader.arguments(&mut inner);
                self.args = Token(&scanner.0[..scanner.0.len() - inner.0.len()]);
                *scanner = inner;
                outcome?;
            } else {
                let value = scanner.value()?;
                if let Some(part) = self.part(key.bare()).filter(|_| !value.is_absent()) {
                    *part = value;
                }
            }
        }
        Ok(())
    }
}
