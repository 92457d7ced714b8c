//! Frames, plots, messages, typed events and collections.

use std::ffi::c_void;

use kymo::raw::{self, Message};
use kymo::{Category, Collection, FrameImage, PlotStyle, PlotUnit, Severity};

use crate::described::{Event, Name, recorded};
use crate::value::{Field, Text, Value, array, colour};

/// The bits of a style or a level that choose its unit or severity.
const CHOICE: u32 = 15;
const STEPPED: u32 = 16;
const HOLLOW: u32 = 32;
const WITH_STACK: u32 = 16;

fn category(name: Text) -> Category {
    Category::new(kymo::Name::intern(&name.lossy()).text())
}

fn plot_style(bits: u32, rgb: u32) -> PlotStyle {
    use PlotUnit::*;
    let style = PlotStyle::new(*[Number, Bytes, Percent, Watts].get((bits & CHOICE) as usize).unwrap_or(&Number));
    let style = if bits & STEPPED != 0 { style.stepped() } else { style };
    let style = if bits & HOLLOW != 0 { style.hollow() } else { style };
    colour(rgb).map_or(style, |rgb| style.colour(rgb))
}

api! {
    fn kymo_frame(set: Text) {
        raw::frame(set);
    }

    fn kymo_frame_begin(set: Text) {
        raw::frame_begin(set);
    }

    fn kymo_frame_end(set: Text) {
        raw::frame_end(set);
    }

    fn kymo_frame_image(set: Text, rgba: *const c_void, width: u32, height: u32, frames_ago: u32, flipped: bool) {
        // One that is too large goes without its pixels, and becomes an anomaly.
        let bytes = if width.max(height) <= 4096 { width * height * 4 } else { 0 };
        // SAFETY: the header requires that many bytes.
        let (rgba, set) = (unsafe { array(rgba.cast(), bytes as usize) }, set.lossy());
        let image = FrameImage::new(rgba, width, height).frames_ago(frames_ago).of_set(&set);
        if flipped { image.flipped() } else { image }.record();
    }

    fn kymo_plot(name: Text, value: f64) {
        raw::plot(name, value, None);
    }

    fn kymo_plot_styled(name: Text, value: f64, style: u32, rgb: u32) {
        raw::plot(name, value, Some(plot_style(style, rgb)));
    }

    fn kymo_message(level: u32, rgb: u32, text: Value) {
        use Severity::*;
        let severity = *[Trace, Debug, Info, Warning, Error, Fatal].get((level & CHOICE) as usize).unwrap_or(&Info);
        let start = if level & WITH_STACK != 0 { Message::with_stack } else { Message::new };
        start(severity, colour(rgb)).text(text);
    }

    fn kymo_event_is_on(event: Option<&Event>) -> bool {
        recorded(event).and_then(Event::get).is_some_and(|declared| declared.event.is_on())
    }

    fn kymo_event_emit(event: Option<&Event>, values: *const Value, count: usize) {
        let Some(declared) = recorded(event).and_then(Event::get) else { return };
        let mut fields = declared.event.emit();
        // SAFETY: the header requires that many values.
        for (index, value) in unsafe { array(values, count) }.iter().enumerate() {
            match declared.keys.get(index) {
                Some(key) => fields.field(key, value),
                None => fields.field(format_args!("{index}"), value),
            };
        }
    }

    fn kymo_category_is_on(name: Text) -> bool {
        kymo::is_recording() && category(name).is_on()
    }

    fn kymo_category_set(name: Text, is_on: bool) {
        category(name).set(is_on);
    }

    fn kymo_label_address(address: *const c_void, name: Value) {
        kymo::label_address(address, name);
    }

    fn kymo_collection_begin() -> Option<Box<Collection>> {
        kymo::is_recording().then(|| Box::new(Collection::begin()))
    }

    fn kymo_collection_begin_pause(collection: Option<&mut Collection>, kind: Option<&Name>) {
        if let Some(collection) = collection {
            collection.begin_pause(kind.and_then(Name::get).map_or("", kymo::Name::text));
        }
    }

    fn kymo_collection_end_pause(collection: Option<&mut Collection>) {
        if let Some(collection) = collection {
            collection.end_pause();
        }
    }

    fn kymo_collection_end(
        collection: Option<Box<Collection>>,
        reason: Text,
        condemned_bytes: u64,
        survived_bytes: u64,
        fields: *const Field,
        count: usize,
    ) {
        let Some(collection) = collection else { return };
        let mut ended = collection.end(reason, condemned_bytes, survived_bytes);
        // SAFETY: the header requires that many fields.
        for Field { key, value } in unsafe { array(fields, count) } {
            ended.field(key, value);
        }
    }
}
