//! What is worked out once for each place that makes spans.

use std::ptr;
use std::sync::{Mutex, OnceLock, PoisonError};

use kymo::Name;
use kymo::raw::Site;
use rustc_hash::FxHashMap;
use tracing_core::Metadata;

type Link = OnceLock<Box<Callsite>>;

const BUCKETS: usize = 1 << 10;
/// A hash table that only grows, so that reading it takes no lock.
static CALLSITES: [Link; BUCKETS] = [const { OnceLock::new() }; BUCKETS];

pub(crate) struct Callsite {
    pub metadata: &'static Metadata<'static>,
    pub site: Site,
    /// The name of each field.
    pub keys: Box<[&'static Name]>,
    /// The index of the field that says which system, schedule or the like a span of Bevy's is for.
    pub naming_field: Option<usize>,
    named_sites: Mutex<FxHashMap<Box<str>, &'static Site>>,
    next: Link,
}

/// Which of a power of two of buckets a number goes in.
#[inline]
pub(crate) fn bucket(number: u64, buckets: usize) -> usize {
    (number.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (u64::BITS - buckets.ilog2())) as usize
}

fn site(name: &'static str, metadata: &'static Metadata<'static>) -> Site {
    Site::new(name, metadata.target(), metadata.file().unwrap_or_default(), metadata.line().unwrap_or_default(), None)
}

impl Callsite {
    #[inline]
    pub fn of(metadata: &'static Metadata<'static>) -> &'static Callsite {
        let mut link = &CALLSITES[bucket(ptr::from_ref(metadata).addr() as u64, BUCKETS)];
        loop {
            let callsite = link.get_or_init(|| Callsite::new(metadata));
            if ptr::eq(callsite.metadata, metadata) {
                return callsite;
            }
            link = &callsite.next;
        }
    }

    fn new(metadata: &'static Metadata<'static>) -> Box<Callsite> {
        let is_bevys = ["bevy_ecs::", "bevy_app::"].iter().any(|prefix| metadata.target().starts_with(prefix));
        Box::new(Callsite {
            metadata,
            site: site(metadata.name(), metadata),
            keys: metadata.fields().iter().map(|field| Name::intern(field.name())).collect(),
            naming_field: metadata.fields().field("name").filter(|_| is_bevys).map(|field| field.index()),
            named_sites: Mutex::default(),
            next: OnceLock::new(),
        })
    }

    /// The site for one value of the naming field. A system goes by its name alone.
    #[cold]
    pub fn site_named(&self, name: &str) -> &'static Site {
        let mut sites = self.named_sites.lock().unwrap_or_else(PoisonError::into_inner);
        sites.get(name).copied().unwrap_or_else(|| {
            let title = match self.metadata.name() {
                "system" => name.to_owned(),
                kind => format!("{kind} {name}"),
            };
            *sites.entry(name.into()).or_insert(Box::leak(Box::new(site(title.leak(), self.metadata))))
        })
    }
}
