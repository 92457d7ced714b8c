use kymo::is_recording;
use tracing_core::span::{Attributes, Id, Record};
use tracing_core::{Event, Subscriber};
use tracing_subscriber::layer::Context;

use crate::event;
use crate::spans::Spans;

/// Records spans and events, beside other layers. It takes any of `tracing-subscriber`'s filters.
#[derive(Default)]
pub struct Layer {
    spans: Spans,
}

impl Layer {
    /// A layer that records all that it is given.
    pub fn new() -> Layer {
        Layer::default()
    }
}

impl<S: Subscriber> tracing_subscriber::Layer<S> for Layer {
    fn on_new_span(&self, attributes: &Attributes<'_>, id: &Id, _: Context<'_, S>) {
        if is_recording() {
            self.spans.open(id, attributes);
        }
    }

    fn on_record(&self, id: &Id, values: &Record<'_>, _: Context<'_, S>) {
        if is_recording() {
            self.spans.record(id, values);
        }
    }

    fn on_enter(&self, id: &Id, _: Context<'_, S>) {
        if is_recording() {
            self.spans.enter(id);
        }
    }

    fn on_exit(&self, id: &Id, _: Context<'_, S>) {
        if is_recording() {
            self.spans.exit(id);
        }
    }

    fn on_close(&self, id: Id, _: Context<'_, S>) {
        if is_recording() {
            self.spans.drop_handle(&id);
        }
    }

    fn on_event(&self, event: &Event<'_>, _: Context<'_, S>) {
        event::record(event);
    }
}
