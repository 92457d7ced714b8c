//! The settings that a program offers, and the way to change them while it runs.

use std::sync::mpsc::Sender;

use axum::http::StatusCode;
use kymo_analysis::Identities;
use kymo_model::rows::{ParameterKey, ParameterKind};
use kymo_store::{Trace, TraceState};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::api::Failure;
use crate::api::status::with_process;
use crate::api::work::{Stop, Work};
use crate::session::Session;

const ENDED: &str = "The recording has ended, so these can no longer be changed.";
const NOT_THE_RECORDER: &str = "Only the viewer of the kymo that is recording this program can change these.";

#[derive(Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub(super) struct Parameters {
    list: Vec<ParameterInfo>,
    /// Why none can be changed; null if they can.
    locked_because: Option<&'static str>,
}

#[derive(Serialize, TS)]
struct ParameterInfo {
    pid: u64,
    index: u32,
    name: String,
    control: Control,
    value: i32,
}

#[derive(Serialize, TS)]
#[serde(rename_all = "camelCase")]
enum Control {
    Integer,
    Switch,
    Trigger,
}

#[derive(Deserialize, TS)]
pub(super) struct ParameterChange {
    pid: u64,
    index: u32,
    value: i32,
}

fn recorder<'a>(session: &'a Session, trace: &Trace) -> Result<&'a Sender<(ParameterKey, i32)>, &'static str> {
    match trace.state() {
        TraceState::Live => session.parameter_changes.as_ref().ok_or(NOT_THE_RECORDER),
        TraceState::Complete | TraceState::Cut => Err(ENDED),
    }
}

pub(super) fn list(session: &Session, (): (), _: &Work) -> Result<Parameters, Stop> {
    let trace = &session.trace();
    let identities = &Identities::new(trace.catalog());
    let parameters = trace.catalog().parameters.iter().map(|(&ParameterKey { pid, index }, parameter)| ParameterInfo {
        pid,
        index,
        name: with_process(identities, pid, &parameter.name),
        control: match parameter.kind {
            ParameterKind::Integer => Control::Integer,
            ParameterKind::Switch => Control::Switch,
            ParameterKind::Trigger => Control::Trigger,
        },
        value: parameter.value,
    });
    Ok(Parameters { list: parameters.collect(), locked_because: recorder(session, trace).err() })
}

pub(super) fn set(session: &Session, ParameterChange { pid, index, value }: ParameterChange) -> Result<(), Failure> {
    session.refresh();
    let (trace, key) = (session.trace(), ParameterKey { pid, index });
    let refusal = |reason: &str| (StatusCode::CONFLICT, reason.to_owned());
    let parameter =
        trace.catalog().parameters.get(&key).ok_or_else(|| refusal("The program has no such parameter."))?;
    if parameter.kind == ParameterKind::Switch && !matches!(value, 0 | 1) {
        return Err(refusal("A switch is set to 0 or 1."));
    }
    recorder(session, &trace).map_err(refusal)?.send((key, value)).map_err(|_| refusal(ENDED))
}
