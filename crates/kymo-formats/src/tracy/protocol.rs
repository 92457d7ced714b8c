//! The versions of the protocol, as data: `tags` has the newest, and each older one is a list of edits to the next.

use super::event::{Kind, Layout, Tail, Width};
use super::tags::{NEWEST, begin, fixed, message, sample, tailed};

/// A version of Tracy's protocol that kymo can decode.
#[derive(Debug)]
pub struct Protocol {
    /// The number in the handshake.
    pub version: u32,
    /// The releases of Tracy that speak it.
    pub release: &'static str,
    /// How it differs from the next newer one.
    edits: &'static [Edit],
}

#[derive(Debug)]
enum Edit {
    /// It has none of these events, so the tags after them are lower.
    Lacks(&'static [&'static str]),
    /// It lays this event out differently.
    Has(&'static str, Layout),
    NoMessageLevels,
    TimerBytes(usize),
    Queries {
        code: u8,
        external_name: u8,
    },
}

/// All that the decoder needs to know of one version.
pub(super) struct Dialect {
    /// Indexed by tag.
    pub events: Vec<(&'static str, Layout)>,
    /// Whether messages have a severity and a source.
    pub message_levels: bool,
    /// The length of the welcome's fields about the timer's resolution and cost.
    pub timer_bytes: usize,
    /// The numbers of the two queries that have moved.
    pub code_query: u8,
    pub external_name_query: u8,
}

const BEFORE_82: &[Edit] = &[
    Edit::Lacks(&["ZoneBegin32", "ZoneBegin16", "ZoneBeginCallstack32", "ZoneBeginCallstack16"]),
    Edit::Lacks(&["ZoneEnd32", "ZoneEnd16", "CallstackSample32", "CallstackSample16"]),
    Edit::Lacks(&["CallstackSampleContextSwitch32", "CallstackSampleContextSwitch16"]),
    Edit::Lacks(&["SectionEnter", "SectionLeave", "SectionSetup", "SingleStringData8", "SecondStringData8"]),
    Edit::Has("ZoneBegin", fixed(begin(Width::Only, false), 16)),
    Edit::Has("ZoneBeginCallstack", fixed(begin(Width::Only, true), 16)),
    Edit::Has("ZoneEnd", fixed(Kind::ZoneEnd(Width::Only), 8)),
    Edit::Has("CallstackSample", fixed(sample(Width::Only, false), 12)),
    Edit::Has("CallstackSampleContextSwitch", fixed(sample(Width::Only, true), 12)),
    Edit::Has("SingleStringData", tailed(Kind::Text, 0, Tail::U16)),
    Edit::Has("SecondStringData", tailed(Kind::SecondText, 0, Tail::U16)),
    Edit::NoMessageLevels,
    Edit::Has("Message", fixed(message(false, false), 8)),
    Edit::Has("MessageColor", fixed(message(true, false), 11)),
    Edit::Has("MessageCallstack", fixed(message(false, true), 8)),
    Edit::Has("MessageColorCallstack", fixed(message(true, true), 11)),
];
const BEFORE_76: &[Edit] = &[Edit::Lacks(&["GpuAnnotationName", "GpuZoneAnnotation"]), Edit::TimerBytes(16)];
const BEFORE_74: &[Edit] = &[
    Edit::Lacks(&["MemDiscard", "MemDiscardCallstack"]),
    Edit::Has("ContextSwitch", fixed(Kind::Switch, 19)),
    Edit::Has("ThreadWakeup", fixed(Kind::Wakeup { has_cpu: false }, 12)),
];
const BEFORE_69: &[Edit] = &[
    Edit::Lacks(&["ThreadGroupHint"]),
    Edit::Has("FiberEnter", fixed(Kind::FiberEnter, 20)),
    Edit::Has("CpuTopology", fixed(Kind::CpuTopology { has_die: false }, 12)),
];
const BEFORE_66: &[Edit] = &[Edit::Lacks(&["GpuTimeSync"]), Edit::Queries { code: 9, external_name: 10 }];

impl Protocol {
    /// Every one of them, oldest first.
    pub const ALL: &[Protocol] = &[
        Protocol { version: 64, release: "0.10", edits: BEFORE_66 },
        Protocol { version: 66, release: "0.11.0", edits: BEFORE_69 },
        Protocol { version: 69, release: "0.11.1", edits: BEFORE_74 },
        Protocol { version: 74, release: "0.12", edits: BEFORE_76 },
        Protocol { version: 76, release: "0.13", edits: BEFORE_82 },
        Protocol { version: 82, release: "0.14", edits: &[] },
        Protocol { version: 83, release: "0.15", edits: &[] },
    ];

    /// The protocol with this number, if it is known.
    pub fn find(version: u32) -> Option<&'static Protocol> {
        Protocol::ALL.iter().find(|protocol| protocol.version == version)
    }

    /// In the order of their tags, what the client's header calls each event, and the bytes of its fixed fields.
    pub fn events(&self) -> Vec<(&'static str, usize)> {
        self.dialect().events.into_iter().map(|(name, layout)| (name, layout.size.into())).collect()
    }

    pub(super) fn dialect(&self) -> Dialect {
        let mut dialect = Dialect {
            events: NEWEST.to_vec(),
            message_levels: true,
            timer_bytes: 8,
            code_query: 10,
            external_name_query: 8,
        };
        let steps = Protocol::ALL.iter().rev().take_while(|newer| newer.version >= self.version);
        steps.flat_map(|step| step.edits).for_each(|edit| dialect.apply(edit));
        dialect
    }
}

impl std::fmt::Display for Protocol {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Tracy {} (protocol {})", self.release, self.version)
    }
}

impl Dialect {
    /// The first tag for events of this kind.
    pub fn tag(&self, kind: Kind) -> Option<u8> {
        self.events.iter().position(|(_, layout)| layout.kind == kind).map(|tag| tag as u8)
    }

    fn apply(&mut self, edit: &Edit) {
        match *edit {
            Edit::Lacks(names) => self.events.retain(|(name, _)| !names.contains(name)),
            Edit::Has(name, layout) => {
                self.events.iter_mut().filter(|event| event.0 == name).for_each(|event| event.1 = layout);
            }
            Edit::NoMessageLevels => self.message_levels = false,
            Edit::TimerBytes(bytes) => self.timer_bytes = bytes,
            Edit::Queries { code, external_name } => {
                (self.code_query, self.external_name_query) = (code, external_name)
            }
        }
    }
}
