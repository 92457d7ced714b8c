//! Track events that keep the phase letters of Chrome's JSON.

use kymo_model::event::{Key, Scope};
use kymo_model::{Sink, Time, Value};

use super::annotations::visit_annotations;
use super::event::{Context, Event, FLOW_SPACE};
use super::output::{Output, key_in};
use super::sequence::Table;
use super::tracks::Place;
use super::wire::{Malformed, Parsed, pick};
use crate::slices::phase::{Edge, Phase, binding, bound_step};
use crate::slices::{Slice, series_name};

/// A counter event has a series for each of its numbers, and a metadata event a name.
fn read_values(
    phase: Phase,
    event: &Event<'_>,
    id: Option<u64>,
    (pid, place, time): (u64, Place, Time),
    Context { sequence, out, .. }: Context<'_, '_, impl Sink>,
) -> Parsed {
    let name = sequence.either(Table::Names, event.name.0, event.name.1, out.sink);
    let id = id.map(|id| id.to_string()).unwrap_or_default();
    visit_annotations(event.bytes, sequence, out, |out, key, value| {
        let number = match (phase, name, value, place) {
            (Phase::Metadata, b"thread_name", _, Place::Own(track)) => {
                return out.sink.name_track(track, &value.to_string());
            }
            (Phase::Metadata, b"process_name", ..) => return out.sink.name_process(pid, &value.to_string()),
            (Phase::Counter, _, Value::Int(number), _) => number as f64,
            (Phase::Counter, _, Value::Uint(number), _) => number as f64,
            (Phase::Counter, _, Value::Float(number), _) => number,
            _ => return out.skip("values of legacy events"),
        };
        let plot = out.sink.plot(pid, &series_name(name, id.as_bytes(), key));
        out.slices.counter(plot, time, number);
    })
}

pub(super) fn read_legacy(
    mut event: Event<'_>,
    legacy: &[u8],
    time: Time,
    mut context: Context<'_, '_, impl Sink>,
) -> Parsed {
    let [name, letter, duration_us, scope, other_pid, other_tid] = pick(legacy, [1, 2, 3, 14, 18, 19])?;
    let [id, local_id, global_id, id_scope, bind_id, encloses, direction] = pick(legacy, [6, 10, 11, 7, 8, 12, 13])?;
    let (letter, phase) = (letter.value as u8, Phase::of(letter.value as u8));
    if event.name.0 == 0 {
        event.name.0 = name.value;
    }
    let (mut pid, mut place, track_key) = context.place(&event);
    if other_pid.is_present() || other_tid.is_present() {
        pid = other_pid.get().map_or(pid, |_| other_pid.id());
        place = Place::Own(context.out.sink.thread(pid, other_tid.get().map_or(pid, |_| other_tid.id())));
    }
    let id = id.get().or(global_id.get()).or(local_id.get());
    if let Some(phase @ (Phase::Counter | Phase::Metadata)) = phase {
        return read_values(phase, &event, id, (pid, place, time), context);
    }
    context.add_fields(&event)?;
    let (category, site) = (context.category(&event)?, context.sequence.site(event.name, (0, &[]), context.out)?);
    let Context { sequence, out, .. } = context;
    if let Some((id, step)) = bind_id.get().zip(bound_step(direction.value & 1 != 0, direction.value & 2 != 0)) {
        out.notes.flow(Key { space: FLOW_SPACE, id }, step);
    }
    // Flows and the old async events go by their names too.
    let name_in_key = (!matches!(phase, Some(Phase::Span { nests: true, .. }))).then_some(site);
    let key = id.ok_or(Malformed);
    let key = key.map(|id| key_in((category, name_in_key, id_scope.bytes, local_id.get().map(|_| pid)), id));

    let Output { sink, slices, notes, .. } = out;
    let (slice, Place::Own(track) | Place::Lanes(track)) = (Slice { site, category, notes }, place);
    match (phase, place) {
        (Some(Phase::Begin), Place::Own(_)) => slices.begin(track, time, slice),
        (Some(Phase::End), Place::Own(_)) => slices.end(track, time, None, notes),
        (Some(Phase::Begin), Place::Lanes(_)) => slices.span_begin(track_key, track, time, slice),
        (Some(Phase::End), Place::Lanes(_)) => slices.span_end(track_key, time, None, notes),
        (Some(Phase::Complete), _) => {
            let length_us = duration_us.get().map(|us| us as i64).filter(|&us| us != -1);
            slices.complete(track, time, length_us.map(|us| time.saturating_add(us.saturating_mul(1000))), slice);
        }
        (Some(Phase::Instant), _) => {
            let scope = [Scope::Thread, Scope::Trace, Scope::Process].get(scope.value as usize).copied();
            slices.instant(track, time, scope.unwrap_or(Scope::Thread), slice);
        }
        (Some(Phase::Span { edge: Edge::Begin, .. }), _) => {
            let group = String::from_utf8_lossy(sequence.either(Table::Names, event.name.0, event.name.1, *sink));
            slices.span_begin(key?, sink.async_lanes(pid, &group), time, slice);
        }
        (Some(Phase::Span { edge: Edge::End, .. }), _) => {
            slices.span_end(key?, time, Some(site).filter(|_| event.name != (0, &[])), notes)
        }
        (Some(Phase::Span { edge: Edge::Instant, .. }), _) => slices.span_instant(key?, track, time, slice),
        (Some(Phase::Flow(step)), _) => slices.flow(track, time, key?, step, binding(step, encloses.value != 0)),
        _ => out.skip_kind("legacy events", letter.into()),
    }
    Ok(())
}
