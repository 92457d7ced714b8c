//! Source locations. Events give one in 16 bits: static ones count up from 1, and inline ones down from -1.

use kymo_model::{AnomalyKind, Sink, Site, SiteId};
use rustc_hash::{FxHashMap, FxHashSet};

use super::body::{Body, Step};
use super::record::{Record, rgb};
use super::strings::{Strings, Text};
use crate::tracy::meaning;

const CODES: usize = 1 << 16;
/// Newer releases stop giving out static codes at this length of their table.
const FULL_TABLE: usize = 32_766;

/// Name, function, file, line and colour.
type Location = Record<35>;

pub(super) struct Sites {
    by_address: FxHashMap<u64, Location>,
    /// By code.
    addresses: Vec<u64>,
    inline: Vec<Location>,
    /// By code, from its first use.
    ids: Vec<Option<SiteId>>,
    /// Whether Tracy ran out of codes.
    overflowed: bool,
}

/// Skips each site's count of zones. With a full table, Tracy counts the other sites' zones in memory that marks which
/// entries exist, so near its start the list has a few stray ones that its length leaves out.
fn skip_overrun_counts(body: &mut Body) -> Step<()> {
    let (length, mut codes) = (body.entries("counts of zones")?, FxHashSet::default());
    while (codes.len() as u64) < length {
        codes.extend(Some(body.record::<10>()?.u16()).filter(|&code| code != 0));
    }
    Ok(())
}

impl Sites {
    pub fn new() -> Sites {
        let ids = vec![None; CODES];
        Sites { by_address: FxHashMap::default(), addresses: Vec::new(), inline: Vec::new(), ids, overflowed: false }
    }

    pub fn read(&mut self, body: &mut Body) -> Step<()> {
        for _ in 0..body.entries("source locations")? {
            self.by_address.insert(body.u64()?, body.record()?);
        }
        self.addresses = body.numbers("source locations")?;
        self.inline = (0..body.entries("source locations")?).map(|_| body.record()).collect::<Step<_>>()?;
        // Older releases let the codes wrap. Until the two kinds meet, each code still has one meaning.
        self.overflowed = self.addresses.len() + self.inline.len() > CODES;
        if self.addresses.len() == FULL_TABLE {
            skip_overrun_counts(body)?;
        } else {
            body.skip_list(10, "counts of zones")?;
        }
        body.skip_list(10, "counts of GPU zones")
    }

    #[inline]
    pub fn id(&mut self, code: u16, strings: &mut Strings, sink: &mut impl Sink) -> SiteId {
        self.ids[usize::from(code)].unwrap_or_else(|| self.define(code, strings, sink))
    }

    #[cold]
    #[inline(never)]
    fn define(&mut self, code: u16, strings: &mut Strings, sink: &mut impl Sink) -> SiteId {
        let inline = self.inline.get(usize::from(!code));
        let address = self.addresses.get(usize::from(code));
        // A location that the program had not yet described is saved blank.
        let fixed = address.and_then(|address| self.by_address.get(address)).filter(|saved| saved.bytes != [0; _]);
        let unknown = |name: &str| Site { name: name.to_owned(), ..Site::default() };
        let site = match if code.cast_signed() < 0 { inline.or(fixed) } else { fixed.or(inline) }.copied() {
            Some(mut location) => {
                let texts = [(); 3].map(|()| strings.string(Text::long(&mut location)));
                meaning::site(texts, location.u32(), rgb(location.u32()))
            }
            // Newer releases give this code to every location that they have no room for.
            None if code.cast_signed() == i16::MAX => {
                self.overflowed = true;
                unknown("(sites beyond Tracy's limit)")
            }
            None => {
                sink.anomaly(AnomalyKind::UnresolvedName, "sites", 1, None);
                unknown(&meaning::placeholder(address.copied().unwrap_or(code.into())))
            }
        };
        *self.ids[usize::from(code)].insert(sink.site(&site))
    }

    pub fn finish(&self, sink: &mut impl Sink) {
        if self.overflowed {
            sink.anomaly(AnomalyKind::SitesMerged, "", 1, None);
        }
    }
}
