use std::collections::BTreeMap;

use kymo_analysis::paths::call_tree;
use kymo_model::Span;
use kymo_store::Selection;
use kymo_testkit::{Loaded, LoadedZone, Scratch};
use proptest::prelude::*;

use crate::model::{Step, program, run};

/// Each path's calls and self time, from the plain list of zones.
fn expected(loaded: &Loaded, span: Span) -> BTreeMap<Vec<String>, (u64, i64)> {
    let parent = |zone: &&LoadedZone| {
        loaded.zones.iter().find(|it| it.id.track == zone.id.track && Some(it.id.ordinal) == zone.parent)
    };
    let mut costs: BTreeMap<Vec<String>, (u64, i64)> = BTreeMap::new();
    for zone in loaded.zones.iter().filter(|zone| span.overlaps(Span::new(zone.start, zone.end))) {
        let path: Vec<String> = std::iter::successors(Some(zone), parent).map(|zone| zone.name.clone()).collect();
        let inside = Span::new(zone.start, zone.end).intersection(span).duration() as i64;
        costs.entry(path[1..].to_vec()).or_default().1 -= inside;
        let cost = costs.entry(path).or_default();
        *cost = (cost.0 + u64::from((span.start..span.end).contains(&zone.start)), cost.1 + inside);
    }
    costs.retain(|path, cost| !path.is_empty() && *cost != (0, 0));
    costs
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(48))]

    #[test]
    fn a_call_tree_has_each_paths_calls_and_time(mut steps in program(0..500), from in 0.0..1.0, width in 4..28u32) {
        steps.retain(|(_, _, step)| !matches!(step, Step::EndSite(_)));
        let scratch = Scratch::default();
        run(&steps, 0, &scratch, |_| {}).0.finish().unwrap();
        let loaded = Loaded::open(&scratch.path);
        let start = loaded.zones.get((from * loaded.zones.len() as f64) as usize).map_or(0, |zone| zone.start + 1);
        for span in [Span::ALL, Span::new(start, start + (1 << width))] {
            let tree = call_tree(&loaded.trace, &Selection::during(span));
            let names = |path| tree.paths.sites(path).map(|site| loaded.catalog().sites[site].name.clone()).collect();
            let costs = tree.costs.iter().enumerate().map(|(path, cost)| (names(path), (cost.calls, cost.self_ns as i64)));
            assert_eq!(costs.filter(|(_, cost)| *cost != (0, 0)).collect::<BTreeMap<_, _>>(), expected(&loaded, span));
        }
    }
}
