//! Each thread's tree of zones, and the table of extras that the few with notes point into.

use std::rc::Rc;

use kymo_model::{AnomalyKind, NameId, Note, Sink, TrackId, Value};

use super::body::{Body, NEVER, Step, check_depth};
use super::document::Names;
use super::record::rgb;
use super::spill::{Records, Scratch};
use super::strings::Text;
use crate::tracy::meaning::{VALUE_FIELD, chosen_colour};

pub(super) struct Zones {
    /// Stack, text, name and colour. The first is blank.
    extras: Records<12>,
    value_key: Option<NameId>,
}

/// Tracy adds a zone's value to its text, as a line like `255 [0xff]`. Before 0.12 it added only the number, which
/// cannot be told from text.
fn value_of(line: &[u8]) -> Option<u64> {
    let (decimal, hex) = str::from_utf8(line.strip_suffix(b"]")?).ok()?.split_once(" [0x")?;
    decimal.parse().ok().filter(|&value| u64::from_str_radix(hex, 16) == Ok(value))
}

impl Zones {
    pub fn read_extras(body: &mut Body, scratch: &Rc<Scratch>) -> Step<Zones> {
        let mut extras = Records::new(scratch);
        for _ in 0..body.events("notes of zones")? {
            extras.push(body.record()?);
        }
        Ok(Zones { extras, value_key: None })
    }

    pub fn read_thread(&mut self, body: &mut Body, tid: u64, names: &mut Names, sink: &mut impl Sink) -> Step<()> {
        let roots = body.u32()?;
        if roots == 0 {
            return Ok(());
        }
        let track = names.threads.track(tid, sink);
        // Zones that are open at a cut are known to last only until the track's latest event.
        self.read_tree(body, track, roots, names, sink).inspect_err(|_| sink.end_track(track, 0))
    }

    /// A zone is its site, start, extra and count of children; then those children; then its end.
    #[inline(never)]
    fn read_tree(
        &mut self,
        body: &mut Body,
        track: TrackId,
        roots: u32,
        names: &mut Names,
        sink: &mut impl Sink,
    ) -> Step<()> {
        // How many zones are still to come at this level, and at each level around it.
        let (mut left, mut left_outside) = (roots, Vec::new());
        let mut clock = 0;
        loop {
            while left > 0 {
                let mut zone = body.record::<18>()?;
                let site = names.site(zone.u16(), sink);
                sink.begin(track, zone.advance(&mut clock), site);
                let extra = zone.u32();
                if extra != 0 {
                    self.annotate(track, extra, names, sink);
                }
                check_depth(left_outside.len())?;
                left_outside.push(left - 1);
                left = zone.u32();
            }
            let Some(outside) = left_outside.pop() else { return Ok(()) };
            left = outside;
            if body.advance(&mut clock)? != NEVER {
                sink.end(track, clock);
            }
        }
    }

    #[inline(never)]
    fn annotate(&mut self, track: TrackId, extra: u32, names: &mut Names, sink: &mut impl Sink) {
        if u64::from(extra) >= self.extras.len() {
            return sink.anomaly(AnomalyKind::MalformedData, "notes of zones", 1, None);
        }
        let mut extra = self.extras.get(extra.into());
        if let Some(stack) = names.stacks.id(extra.u24(), sink) {
            sink.annotate(track, Note::Stack(stack));
        }
        if let text @ Text::Pooled(_) = Text::short(&mut extra) {
            for line in names.strings.bytes(text).split(|&byte| byte == b'\n') {
                let note = value_of(line).map_or(Note::Text(line), |value| {
                    Note::Field(*self.value_key.get_or_insert_with(|| sink.name(VALUE_FIELD)), Value::Uint(value))
                });
                sink.annotate(track, note);
            }
        }
        if let label @ Text::Pooled(_) = Text::short(&mut extra) {
            sink.annotate(track, Note::Label(names.strings.bytes(label)));
        }
        if let Some(colour) = chosen_colour(rgb(extra.u24())) {
            sink.annotate(track, Note::Colour(colour));
        }
    }
}
