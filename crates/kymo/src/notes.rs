//! What is said of one zone or span.

use kymo_ring::field::Tag;
use kymo_ring::word::{Kind, Record, Subject};

use crate::payload::Payload;
use crate::{Value, span, stack, thread};

/// The open zone or span that a note is for.
#[derive(Clone, Copy)]
pub(crate) struct Target {
    pub site: u32,
    pub span: Option<u64>,
}

impl Target {
    #[inline]
    fn payload(self, kind: Kind) -> Payload {
        let subject = Subject { id: self.site, detail: self.span.is_some().into() };
        let mut payload = Payload::new(kind, subject.pack(), self.span.map_or(0, |_| span::now_in_order()));
        payload.words(self.span.as_slice());
        payload
    }

    #[inline]
    pub fn field(self, key: Value<'_>, value: Value<'_>) {
        match (self.span, key.scalar(), value.scalar()) {
            (None, Some((Tag::Name, key)), Some((tag, word))) => {
                let subject = Subject { id: self.site, detail: tag as u32 };
                thread::record(Record::new(Kind::Field, subject.pack(), word), &key.to_le_bytes());
            }
            _ => self.long_field(key, value),
        }
    }

    fn long_field(self, key: Value<'_>, value: Value<'_>) {
        let mut payload = self.payload(Kind::Fields);
        payload.value(key);
        payload.value(value);
    }

    pub fn text(self, text: Value<'_>) {
        self.payload(Kind::Text).text(text);
    }

    pub fn label(self, label: Value<'_>) {
        self.payload(Kind::Label).text(label);
    }

    pub fn tint(self, colour: u32) {
        self.payload(Kind::Tint).words(&[colour.into()]);
    }

    #[inline(never)]
    pub fn stack(self) {
        stack::write(&mut self.payload(Kind::Stack), false);
    }
}

/// The methods of a type that has `is_recording` and `target`.
macro_rules! note_methods {
    () => {
        /// Sets a typed field. The last value of a key wins. A [`Name`](crate::Name) is the cheapest key.
        #[inline]
        pub fn field(&self, key: impl $crate::ToValue, value: impl $crate::ToValue) {
            if self.is_recording() {
                self.target().field(key.to_value(), value.to_value());
            }
        }

        /// Adds a line of text.
        #[inline]
        pub fn text(&self, text: impl $crate::ToValue) {
            if self.is_recording() {
                self.target().text(text.to_value());
            }
        }

        /// Gives this one instance a name of its own. Statistics still go by the site's.
        #[inline]
        pub fn label(&self, label: impl $crate::ToValue) {
            if self.is_recording() {
                self.target().label(label.to_value());
            }
        }

        /// Gives this one instance a colour of its own, as `0xRRGGBB`.
        #[inline]
        pub fn tint(&self, colour: u32) {
            if self.is_recording() {
                self.target().tint(colour);
            }
        }

        /// Adds the caller's stack.
        #[inline(always)]
        pub fn stack(&self) {
            if self.is_recording() {
                self.target().stack();
            }
        }
    };
}

pub(crate) use note_methods;
