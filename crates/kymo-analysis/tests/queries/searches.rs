use std::collections::BTreeMap;

use kymo_analysis::family;
use kymo_analysis::zones::{Grouping, ListingQuery, Measure, Search, children, list};
use kymo_model::{Span, ZoneStatus};
use kymo_testkit::{Loaded, LoadedZone, Scratch};
use proptest::prelude::*;

use crate::go_on;
use crate::model::{Program, Step, program, run};

fn record(mut steps: Program, scratch: &Scratch) -> Loaded {
    steps.retain(|(_, _, step)| !matches!(step, Step::EndSite(_)));
    run(&steps, 0, scratch, |_| {}).0.finish().unwrap();
    Loaded::open(&scratch.path)
}

fn parent<'a>(loaded: &'a Loaded, zone: &LoadedZone) -> Option<&'a LoadedZone> {
    loaded.zones.iter().find(|it| it.id.track == zone.id.track && Some(it.id.ordinal) == zone.parent)
}

fn check_search(loaded: &Loaded, one: &LoadedZone, span: Span, measure: Measure) {
    let time =
        |zone: &LoadedZone| if measure == Measure::Duration { (zone.end - zone.start) as u64 } else { zone.self_ns };
    let is_wanted =
        |it: &&LoadedZone| it.site == one.site && it.status == ZoneStatus::Complete && span.contains(it.start);
    let wanted: Vec<&LoadedZone> = loaded.zones.iter().filter(is_wanted).collect();
    let search = Search::new(loaded.catalog(), one.site, span, None, measure);
    let times = search.distribution(&loaded.trace, go_on).unwrap();
    assert_eq!(times.sums().map_or(0, |sums| sums.total_ns), wanted.iter().map(|it| time(it)).sum::<u64>());
    assert_eq!(times.buckets().iter().map(|bucket| bucket.count).sum::<u64>(), wanted.len() as u64);
    for bucket in times.buckets() {
        let inside = wanted.iter().filter(|it| (bucket.low_ns..=bucket.high_ns).contains(&time(it)));
        assert_eq!(inside.count() as u64, bucket.count);
    }
    for zone in &wanted {
        assert_eq!(times.longer_than(time(zone)) == 0, wanted.iter().all(|it| time(it) <= time(zone)));
    }

    for between in [0..=u64::MAX, time(one) / 4..=time(one)] {
        let (mut longest, mut by_parent) = (Vec::new(), BTreeMap::new());
        for zone in wanted.iter().filter(|it| between.contains(&time(it))) {
            longest.push(time(zone));
            *by_parent.entry(parent(loaded, zone).map_or("", |it| it.name.as_str())).or_default() += 1;
        }
        longest.sort_unstable_by(|a, b| b.cmp(a));
        longest.truncate(3);
        let query = ListingQuery { between, grouping: None, group: None, limit: 3 };
        let listing = list(&loaded.trace, &search, &query, go_on).unwrap();
        assert_eq!(listing.instances().iter().map(|it| it.ns).collect::<Vec<_>>(), longest);
        let grouped =
            list(&loaded.trace, &search, &ListingQuery { grouping: Some(Grouping::Parent), ..query }, go_on).unwrap();
        assert_eq!(
            grouped.groups().into_iter().map(|(value, it)| (value, it.count)).collect::<BTreeMap<_, _>>(),
            by_parent
        );
    }
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(32))]

    #[test]
    fn a_search_agrees_with_the_list_of_zones(steps in program(1..600), place in 0.0..1.0, width in 10..30u32) {
        let scratch = Scratch::default();
        let loaded = record(steps, &scratch);
        let Some(one) = loaded.zones.get((place * loaded.zones.len() as f64) as usize) else { return Ok(()) };
        for span in [Span::ALL, Span::new(one.start, one.start + (1 << width))] {
            check_search(&loaded, one, span, Measure::Duration);
            check_search(&loaded, one, span, Measure::SelfTime);
        }
    }

    #[test]
    fn each_child_counts_once(steps in program(1..400)) {
        let scratch = Scratch::default();
        let loaded = record(steps, &scratch);
        for zone in loaded.zones.iter().step_by(7) {
            let mut expected = BTreeMap::new();
            for child in loaded.zones.iter().filter(|it| it.id.track == zone.id.track && it.parent == Some(zone.id.ordinal)) {
                *expected.entry(child.site).or_default() += 1;
            }
            let found = children(&loaded.trace, &family::find(&loaded.trace, zone.id).unwrap(), |_| Ok::<_, ()>(())).unwrap();
            assert_eq!(found.iter().map(|it| (it.longest.zone.site, it.count)).collect::<BTreeMap<_, _>>(), expected);
        }
    }
}
