use kymo_ring::site::Description;
use kymo_ring::word::{Kind, SpanStep};

use crate::entry::{EntryId, NONE};
use crate::payload::Payload;
use crate::{Span, ToValue, Value, Zone, is_recording, span, thread};

/// A place in the source. Its text is copied to the recorder, so its library may be unloaded.
#[derive(Debug)]
pub struct Site {
    id: EntryId,
    name: &'static str,
    function: Function,
    file: &'static str,
    line: u32,
    colour: Option<u32>,
}

#[derive(Debug)]
enum Function {
    Named(&'static str),
    /// Gives the path of an item that is declared in the function.
    Around(fn() -> &'static str),
}

impl Site {
    /// A site with a colour as `0xRRGGBB`, if it has one. The function and the file may be empty.
    pub const fn new(
        name: &'static str,
        function: &'static str,
        file: &'static str,
        line: u32,
        colour: Option<u32>,
    ) -> Site {
        Site { id: EntryId::new(), name, function: Function::Named(function), file, line, colour }
    }

    #[doc(hidden)]
    pub const fn beside(
        marker_path: fn() -> &'static str,
        name: &'static str,
        file: &'static str,
        line: u32,
        colour: Option<u32>,
    ) -> Site {
        Site { function: Function::Around(marker_path), ..Site::new(name, "", file, line, colour) }
    }

    /// Begins a zone that has the site's name.
    #[inline]
    pub fn begin(&self) -> Zone {
        if is_recording() { self.enter() } else { Zone::none() }
    }

    /// The same, for a caller that knows that recording is on.
    #[doc(hidden)]
    #[inline]
    pub fn enter(&self) -> Zone {
        match self.id.known() {
            NONE => self.register_and_begin(),
            id => Zone::begin(id),
        }
    }

    /// Begins a zone whose name is known only now, and is sent each time.
    #[inline]
    pub fn begin_named(&self, name: impl ToValue) -> Zone {
        if is_recording() { begin_inline(self.description(), name.to_value()) } else { Zone::none() }
    }

    /// Begins a zone whose whole site is known only now, and is sent each time.
    pub fn begin_once(name: impl ToValue, function: &[u8], file: &[u8], line: u32, colour: Option<u32>) -> Zone {
        let place = Description { line, colour, function, file, name: &[] };
        if is_recording() { begin_inline(place, name.to_value()) } else { Zone::none() }
    }

    /// Begins a span.
    pub fn begin_span(&self) -> Span {
        if is_recording() { Span::begin(self, span::next_id(), SpanStep::Begin) } else { Span::none() }
    }

    /// Begins a span with an id of the caller's choosing, for [`Span::with_id`]. Open spans that share an id nest.
    pub fn begin_span_with_id(&self, id: u64) -> Span {
        if is_recording() { Span::begin(self, id, SpanStep::Begin) } else { Span::none() }
    }

    /// Begins the span of a [`Task`](crate::Task).
    pub fn begin_task(&self) -> Span {
        if is_recording() { Span::begin(self, span::next_id(), SpanStep::Spawn) } else { Span::none() }
    }

    #[inline]
    pub(crate) fn id(&self) -> u32 {
        self.id.get(|| self.description().entry())
    }

    #[cold]
    fn register_and_begin(&self) -> Zone {
        match self.id() {
            NONE => self.begin_named(self.name),
            id => Zone::begin(id),
        }
    }

    pub(crate) fn description(&self) -> Description<'static> {
        let function = match self.function {
            Function::Named(function) => function,
            Function::Around(marker_path) => function_around(marker_path()),
        };
        Description {
            line: self.line,
            colour: self.colour,
            function: function.as_bytes(),
            file: self.file.as_bytes(),
            name: self.name.as_bytes(),
        }
    }
}

/// A zone that is named at run time comes here every time, and setting up a search for a string would double its cost.
fn function_around(marker_path: &str) -> &str {
    let mut path = marker_path.trim_end_matches(|char| char != ':').trim_end_matches(':');
    while let Some(outer) = path.strip_suffix("::{{closure}}") {
        path = outer;
    }
    path
}

fn begin_inline(place: Description<'_>, name: Value<'_>) -> Zone {
    let id = thread::next_inline_site();
    let mut payload = Payload::new(Kind::Site, id.into(), 0);
    Description { name: &[], ..place }.write(|part| payload.bytes(part));
    payload.text(name);
    drop(payload);
    Zone::begin(id)
}
