use std::cell::Cell;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use kymo::is_recording;
use tracing_core::span::{Attributes, Current, Id, Record};
use tracing_core::{Event, Interest, LevelFilter, Metadata};
use tracing_subscriber::filter::Targets;

use crate::event;
use crate::spans::Spans;

/// Records spans and events, and does nothing else. While recording is off, they are all disabled.
pub struct Subscriber {
    spans: Spans,
    filter: Targets,
}

impl Subscriber {
    /// A subscriber that records every level and target.
    pub fn new() -> Subscriber {
        Subscriber::with_filter(Targets::new().with_default(LevelFilter::TRACE))
    }

    /// A subscriber that records some levels and targets. A filter can be parsed from text like `info,wgpu=warn`.
    pub fn with_filter(filter: Targets) -> Subscriber {
        Subscriber { spans: Spans::default(), filter }
    }

    fn wants(&self, metadata: &Metadata<'_>) -> bool {
        self.filter.would_enable(metadata.target(), metadata.level())
    }
}

impl Default for Subscriber {
    fn default() -> Subscriber {
        Subscriber::new()
    }
}

/// The ids that a thread closed last. Using them again keeps it to shards that are in its cache.
struct SpareIds {
    ids: [Cell<u64>; 15],
    count: Cell<usize>,
}

thread_local! {
    static SPARE: SpareIds = const { SpareIds { ids: [const { Cell::new(0) }; 15], count: Cell::new(0) } };
}

impl SpareIds {
    fn take(&self) -> Id {
        static NEXT: AtomicU64 = AtomicU64::new(1);
        Id::from_u64(match self.count.get().checked_sub(1) {
            Some(last) => {
                self.count.set(last);
                self.ids[last].get()
            }
            None => NEXT.fetch_add(1, Relaxed),
        })
    }

    fn give(&self, id: &Id) {
        if let Some(slot) = self.ids.get(self.count.get()) {
            slot.set(id.into_u64());
            self.count.set(self.count.get() + 1);
        }
    }
}

impl tracing_core::Subscriber for Subscriber {
    fn register_callsite(&self, metadata: &'static Metadata<'static>) -> Interest {
        match (self.wants(metadata), is_recording()) {
            (false, _) => Interest::never(),
            // Recording may yet start.
            (true, false) => Interest::sometimes(),
            (true, true) => Interest::always(),
        }
    }

    fn enabled(&self, metadata: &Metadata<'_>) -> bool {
        is_recording() && self.wants(metadata)
    }

    fn max_level_hint(&self) -> Option<LevelFilter> {
        tracing_subscriber::Layer::<Subscriber>::max_level_hint(&self.filter)
    }

    fn new_span(&self, attributes: &Attributes<'_>) -> Id {
        let id = SPARE.with(SpareIds::take);
        self.spans.open(&id, attributes);
        id
    }

    fn record(&self, id: &Id, values: &Record<'_>) {
        self.spans.record(id, values);
    }

    fn record_follows_from(&self, _: &Id, _: &Id) {}

    fn event(&self, event: &Event<'_>) {
        event::record(event);
    }

    fn enter(&self, id: &Id) {
        self.spans.enter(id);
    }

    fn exit(&self, id: &Id) {
        self.spans.exit(id);
    }

    fn clone_span(&self, id: &Id) -> Id {
        self.spans.add_handle(id);
        id.clone()
    }

    fn try_close(&self, id: Id) -> bool {
        let is_closed = self.spans.drop_handle(&id);
        if is_closed {
            SPARE.with(|spare| spare.give(&id));
        }
        is_closed
    }

    fn current_span(&self) -> Current {
        self.spans.current()
    }
}
