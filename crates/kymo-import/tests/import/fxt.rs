//! Fuchsia traces.

use crate::expected::{corpus, differences};

#[test]
fn the_corpus_reads_as_expected() {
    let wrong: Vec<_> = corpus("fxt").iter().flat_map(|(name, loaded, it)| differences(name, loaded, it)).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}
