use std::time::Duration;

use kymo_analysis::{Device, StatsCount, StatsQuery, stats};
use kymo_model::{Sink, Span};
use kymo_store::Reader;
use kymo_testkit::{Scratch, site};

#[test]
fn statistics_that_are_looked_at_as_they_grow_end_the_same() {
    let scratch = Scratch::with(|sink| {
        let (track, job) = (sink.thread(1, 1), site(sink, "job"));
        let key = sink.name("kind");
        for number in 0..200_000 {
            sink.begin(track, 100 * number, job);
            sink.annotate(track, kymo_model::Note::Field(key, kymo_model::Value::Int(number % 3)));
            sink.end(track, 100 * number + number % 90);
        }
    });
    let trace = Reader::open(&scratch.path).unwrap().trace();
    let query = StatsQuery { span: Span::new(1000, 19_000_000), by: Some("kind".into()), ..StatsQuery::default() };
    // Each thread reads at least a page in a round.
    rayon::ThreadPoolBuilder::new().num_threads(2).build().unwrap().install(|| {
        let (mut count, mut parts) = (StatsCount::on(&trace, &query, Some(Device::Cpu)), Vec::new());
        while !count.go_on_for(Duration::ZERO) {
            parts.push((count.share(), count.report().rows.iter().map(|row| row.count).sum::<u64>()));
        }
        assert!(parts.len() > 1 && parts.is_sorted_by(|a, b| a.0 < b.0 && a.1 < b.1), "{parts:?}");
        assert_eq!((count.share(), count.report()), (1.0, stats(&trace, &query)));
    });
}
