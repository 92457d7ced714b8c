//! What a viewport shows. It is asked for at every move, so its cells are binary, and it carries the few names that it
//! needs, so that the page never holds the catalog.
//!
//! The reply is the length of a JSON [`PictureHeader`] as a little-endian `u32`, that header, and then the cells of
//! each lane in turn. A cell is five LEB128 numbers:
//!
//! | Field | Meaning |
//! |---|---|
//! | start, end | Nanoseconds from the start of the request's span: twice the distance, plus 1 if it is negative |
//! | count | How many items the cell merges |
//! | value | The longest duration. For a plot it is the value instead, as a little-endian `f64` |
//! | tag | A frame's number, a state's CPU or kind, or an index into the header's looks for whatever has a name |

use std::cell::OnceCell;
use std::collections::HashMap;

use kymo_analysis::Identities;
use kymo_analysis::timeline::{self, Picture, Viewport};
use kymo_model::event::{Collection, Event};
use kymo_model::system::{CoreStay, HardwareSample, LockHold, Sample};
use kymo_model::{Catalog, Colour, Frame, Gap, LockId, Message, NameId, SiteId, Span, Time, ZoneStatus};
use kymo_store::summary::WantedRows;
use kymo_store::{Cell, Lane, Trace, WithFields};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::inspect::{ZoneState, thread_title};
use super::time::TimeSpan;
use super::{Failure, abridged, failure};
use crate::session::Session;

const MOST_COLUMNS: u32 = 8192;
/// More than fits across a screen.
const LABEL_CHARS: usize = 400;

#[derive(Deserialize, TS)]
pub(super) struct PictureRequest {
    span: TimeSpan,
    columns: u32,
    detail: Detail,
    lanes: Vec<LaneRequest>,
}

#[derive(Deserialize, TS)]
#[serde(rename_all = "camelCase")]
enum Detail {
    Quick,
    Full,
}

/// Asks for some of the lanes of one track, frame set, plot, CPU or counter.
#[derive(Deserialize, TS)]
#[serde(rename_all = "camelCase")]
struct LaneRequest {
    kind: LaneKind,
    key: u32,
    first_row: u32,
    last_row: u32,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub(super) enum LaneKind {
    Zones,
    Messages,
    Gaps,
    Frames,
    Plots,
    Locks,
    Stays,
    Samples,
    HardwareSamples,
    Events,
    Collections,
    States,
    Usage,
}

#[derive(Default, Serialize, TS)]
pub(super) struct PictureHeader {
    /// Whether a request for full detail would show more.
    coarse: bool,
    lanes: Vec<LaneHeader>,
    looks: Vec<Look>,
}

#[derive(Serialize, TS)]
struct LaneHeader {
    kind: LaneKind,
    key: u32,
    row: u32,
    cells: usize,
}

/// How an item is drawn.
#[derive(Serialize, TS)]
struct Look {
    /// The name of a site, a lock or a stay's thread, a collection's reason, or a message's severity.
    name: String,
    label: Option<String>,
    colour: Option<u32>,
    state: ZoneState,
    /// Whether it is a stay of a process that was not traced.
    foreign: bool,
    /// The id of a zone's or an event's site.
    site: Option<u32>,
}

pub(super) fn picture(session: &Session, mut request: PictureRequest) -> Result<Vec<u8>, Failure> {
    let trace = session.trace();
    let span = Span::from(request.span);
    let detail = match request.detail {
        Detail::Quick => timeline::Detail::Quick,
        Detail::Full => timeline::Detail::Full,
    };
    let viewport = Viewport { span, columns: request.columns.clamp(1, MOST_COLUMNS), detail };
    let mut encoder = Encoder::new(trace.catalog(), span.start);
    request.lanes.sort_by_key(|asked| asked.kind);
    for asked in request.lanes.chunk_by(|a, b| a.kind == b.kind) {
        let picture = query(&trace, &viewport, asked);
        encoder.header.coarse |= picture.coarse;
        for lane in &picture.lanes {
            if asked.iter().any(|asked| asked.key == lane.key && (asked.first_row..=asked.last_row).contains(&lane.row))
            {
                encoder.add_lane(asked[0].kind, lane);
            }
        }
    }
    encoder.finish().map_err(|error| failure(error.to_string()))
}

fn rows_of(asked: &[LaneRequest]) -> WantedRows {
    let mut wanted = WantedRows::new();
    for &LaneRequest { key, first_row, last_row, .. } in asked {
        let rows = wanted.entry(key).or_insert(first_row..=last_row);
        *rows = first_row.min(*rows.start())..=last_row.max(*rows.end());
    }
    wanted
}

/// Answers requests that are all of one kind.
fn query(trace: &Trace, viewport: &Viewport, asked: &[LaneRequest]) -> Picture {
    fn ids<Id: From<u32>>(asked: &[LaneRequest]) -> Vec<Id> {
        asked.iter().map(|asked| Id::from(asked.key)).collect()
    }
    let keys = &ids::<u32>(asked);
    match asked[0].kind {
        LaneKind::Zones => timeline::zones_at_depths(trace, viewport, &rows_of(asked)),
        LaneKind::Messages => timeline::rows::<Message>(trace, viewport, keys),
        LaneKind::Gaps => timeline::rows::<Gap>(trace, viewport, keys),
        LaneKind::Frames => timeline::rows::<Frame>(trace, viewport, keys),
        LaneKind::Plots => timeline::plots(trace, viewport, &ids(asked)),
        LaneKind::Locks => timeline::rows::<LockHold>(trace, viewport, keys),
        LaneKind::Stays => timeline::rows::<CoreStay>(trace, viewport, keys),
        LaneKind::Samples => timeline::rows::<Sample>(trace, viewport, keys),
        LaneKind::HardwareSamples => timeline::rows::<HardwareSample>(trace, viewport, keys),
        LaneKind::Events => timeline::rows::<WithFields<Event>>(trace, viewport, keys),
        LaneKind::Collections => timeline::rows::<WithFields<Collection>>(trace, viewport, keys),
        LaneKind::States => timeline::states(trace, viewport, keys),
        LaneKind::Usage => timeline::usage(trace, viewport),
    }
}

struct Encoder<'a> {
    catalog: &'a Catalog,
    identities: OnceCell<Identities<'a>>,
    origin: Time,
    header: PictureHeader,
    /// Where each look is in the header, by its kind of lane, what its cell is of, and the label and colour of its own.
    look_indices: HashMap<(LaneKind, u64, Option<String>, Option<Colour>), u64>,
    cells: Vec<u8>,
}

impl<'a> Encoder<'a> {
    fn new(catalog: &'a Catalog, origin: Time) -> Self {
        Encoder {
            catalog,
            identities: OnceCell::new(),
            origin,
            header: PictureHeader::default(),
            look_indices: HashMap::new(),
            cells: Vec::new(),
        }
    }

    fn add_lane(&mut self, kind: LaneKind, lane: &Lane) {
        self.header.lanes.push(LaneHeader { kind, key: lane.key, row: lane.row, cells: lane.cells.len() });
        for cell in &lane.cells {
            self.put_time(cell.start);
            self.put_time(cell.end);
            self.put(cell.count);
            match kind {
                LaneKind::Plots => self.cells.extend(cell.value(lane.row).to_le_bytes()),
                _ => self.put(cell.peak),
            }
            let tag = match kind {
                LaneKind::Zones | LaneKind::Messages | LaneKind::Locks | LaneKind::Stays => self.look_index(kind, cell),
                LaneKind::Events | LaneKind::Collections => self.look_index(kind, cell),
                LaneKind::Frames | LaneKind::States => cell.tag,
                LaneKind::Gaps | LaneKind::Plots | LaneKind::Samples | LaneKind::HardwareSamples | LaneKind::Usage => 0,
            };
            self.put(tag);
        }
    }

    fn look_index(&mut self, kind: LaneKind, cell: &Cell) -> u64 {
        let style = cell.style.as_deref();
        let label = style.and_then(|style| style.label.as_deref()).map(|label| abridged(label, LABEL_CHARS));
        let own_colour = style.and_then(|style| style.colour);
        // A message's tag says nothing: its look follows from its severity.
        let subject = if kind == LaneKind::Messages { cell.peak } else { cell.tag };
        *self.look_indices.entry((kind, subject, label, own_colour)).or_insert_with_key(|(_, _, label, _)| {
            let named = |name: &str| Look {
                name: abridged(name, LABEL_CHARS),
                label: label.clone(),
                colour: None,
                state: ZoneStatus::Complete.into(),
                foreign: false,
                site: None,
            };
            self.header.looks.push(match kind {
                LaneKind::Zones => {
                    let site = &self.catalog.sites[cell.site()];
                    let colour = own_colour.or(site.colour).map(|colour| colour.0);
                    Look { colour, site: Some(cell.site().0), state: cell.status().into(), ..named(&site.name) }
                }
                LaneKind::Stays => {
                    let identities = self.identities.get_or_init(|| Identities::new(self.catalog));
                    Look { foreign: !identities.of(cell.tag).is_traced, ..named(&thread_title(identities, cell.tag)) }
                }
                LaneKind::Events => {
                    let site = &self.catalog.sites[SiteId(cell.tag as u32)];
                    Look {
                        colour: site.colour.map(|colour| colour.0),
                        site: Some(cell.tag as u32),
                        ..named(&site.name)
                    }
                }
                LaneKind::Collections => named(&self.catalog.names[NameId(cell.tag as u32)]),
                LaneKind::Locks => named(self.catalog.lock_name(LockId(cell.tag as u32))),
                _ => named(cell.severity().as_str()),
            });
            self.header.looks.len() as u64 - 1
        })
    }

    fn put_time(&mut self, time: Time) {
        self.put(time.abs_diff(self.origin) << 1 | u64::from(time < self.origin));
    }

    fn put(&mut self, mut number: u64) {
        while number >= 0x80 {
            self.cells.push(number as u8 | 0x80);
            number >>= 7;
        }
        self.cells.push(number as u8);
    }

    fn finish(self) -> serde_json::Result<Vec<u8>> {
        let header = serde_json::to_vec(&self.header)?;
        Ok([&(header.len() as u32).to_le_bytes()[..], &header, &self.cells].concat())
    }
}
