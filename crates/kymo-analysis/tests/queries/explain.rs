//! A constructed game in which frame 20 has one planted cause.

use kymo_analysis::explain::{Answer, Explanation, Kind, Question, Refusal, Subject, Word, explain, explain_while};
use kymo_ingest::Ingest;
use kymo_model::event::Pause;
use kymo_model::system::{Access, Lock, ThreadState};
use kymo_model::*;
use kymo_testkit::{Loaded, Scratch, record, site};

use crate::model::tiny;
use crate::sched::switch;

const MS: Time = 1_000_000;
const MAIN: u64 = 11;
const LOADER: u64 = 12;

struct Game<'a> {
    sink: &'a mut Ingest,
    main: TrackId,
    loader: TrackId,
    now: Time,
}

impl Game<'_> {
    fn zone(&mut self, name: &str, body: impl FnOnce(&mut Self)) {
        let site = site(self.sink, name);
        self.sink.begin(self.main, self.now, site);
        body(self);
        self.sink.end(self.main, self.now);
    }

    fn work(&mut self, name: &str, ns: Time) {
        self.zone(name, |game| game.now += ns);
    }

    /// Another track runs a zone for the next `ns`.
    fn beside(&mut self, track: TrackId, name: &str, ns: Time) {
        let site = site(self.sink, name);
        self.sink.begin(track, self.now, site);
        self.sink.end(track, self.now + ns);
    }

    fn off_core(&mut self, state: ThreadState, successor: Option<u64>, waker: Option<u64>, ns: Time) {
        switch(self.sink, 0, self.now, Some(MAIN), state, successor);
        self.now += ns;
        waker.inspect(|_| self.sink.wakeup_by(MAIN, self.now, waker));
        switch(self.sink, 0, self.now, successor, ThreadState::Sleeping, Some(MAIN));
    }
}

/// Frames of 16 ms, mostly asleep in `vsync`. The loader has the process's own id, and zones that ignore frames.
fn game(hitch: impl Fn(&mut Game<'_>)) -> Loaded {
    let scratch = Scratch::default();
    let mut sink = Ingest::create_tuned(&scratch.path, tiny()).unwrap();
    let (loader, main, set) = (sink.thread(LOADER, LOADER), sink.thread(LOADER, MAIN), sink.frame_set(LOADER, "frame"));
    sink.name_track(loader, "loader");
    switch(&mut sink, 0, 0, None, ThreadState::Unknown, Some(MAIN));
    let mut game = Game { sink: &mut sink, main, loader, now: 0 };
    game.zone("main loop", |game| {
        for frame in 0..=40 {
            let start = game.now;
            game.sink.frame_mark(set, start);
            game.zone("update", |game| (0..4).for_each(|_| game.zone("entity", |game| game.work("think", MS + frame))));
            game.zone("render", |game| {
                game.now += 2 * MS;
                if frame == 20 { hitch(game) } else { game.beside(loader, "poll", 3 * MS) }
            });
            game.zone("vsync", |game| {
                game.off_core(ThreadState::Sleeping, None, None, (start + 16 * MS - game.now).max(0))
            });
        }
    });
    sink.finish().unwrap();
    Loaded::open(&scratch.path)
}

fn ask(loaded: &Loaded, subject: Subject) -> Result<Answer, Refusal> {
    let answer = explain(&loaded.trace, &Question { subject, span: Span::ALL, track: None, limit: 10 })?;
    for it in &answer.explanations {
        let excess: i64 = it.causes.iter().map(|cause| cause.excess_ns).sum();
        assert_eq!(excess, it.span.duration() as i64 - answer.typical_ns as i64);
    }
    Ok(answer)
}

const FRAMES: Subject = Subject::Frames { set: None, number: None };

fn text(words: &[Word]) -> String {
    let spell = |word: &Word| match word {
        Word::Text(text) | Word::Name(text) => text.clone(),
        Word::Duration(ns) => format!("{}ms", ns / 1_000_000),
        Word::Time(_) => "T".into(),
    };
    words.iter().map(spell).collect()
}

/// The one hitch's first cause, with its milliseconds.
fn first_cause(explanations: &[Explanation]) -> (Kind, &str, i64, String) {
    let [Explanation { causes, .. }] = explanations else { panic!("{explanations:?}") };
    (causes[0].kind, &causes[0].name, (causes[0].excess_ns + MS / 2) / MS, text(&causes[0].sentence.0))
}

#[track_caller]
fn check(hitch: impl Fn(&mut Game<'_>), kind: Kind, name: &str, sentence: &str) {
    let answer = ask(&game(hitch), FRAMES).unwrap();
    assert_eq!(first_cause(&answer.explanations), (kind, name, 30, sentence.into()));
    let it = &answer.explanations[0];
    assert_eq!((text(&it.headline.0).as_str(), answer.hitches), ("Frame 20 took 36ms, against a usual 16ms.", Some(1)));
    assert_eq!(text(&it.causes.last().unwrap().sentence.0), "the remainder, mostly less time than usual in vsync");
}

#[test]
fn work_is_slower_or_more_frequent() {
    check(
        |game| game.now += 30 * MS,
        Kind::Slower,
        "render",
        "render ran slower: 32ms of its own, against a usual 2ms",
    );
    let compile = |game: &mut Game<'_>| game.zone("compile", |game| game.work("parse", 30 * MS));
    check(compile, Kind::MoreCalls, "compile", "compile ran once, and usually does not");
}

#[test]
fn extra_calls_are_charged_to_the_outermost_zone_that_has_them() {
    let loaded = record(|sink| {
        let main = sink.thread(1, 1);
        let mut game = Game { sink, main, loader: main, now: 0 };
        for count in [4, 4, 4, 40, 4, 4] {
            game.zone("update", |game| (0..count).for_each(|_| game.zone("entity", |game| game.work("think", MS))));
        }
    });
    let answer = ask(&loaded, Subject::Zones("update".into())).unwrap();
    assert_eq!(
        first_cause(&answer.explanations),
        (Kind::MoreCalls, "entity", 36, "entity ran 40 times, against a usual 4".into())
    );
    assert!(text(&answer.explanations[0].notes[0].0).contains("no context switches"));
    let usual = ask(&loaded, Subject::Zone(loaded.zones[0].id)).unwrap();
    assert_eq!(usual.explanations[0].causes, []);
}

#[test]
fn a_zone_can_be_both_more_frequent_and_slower() {
    let loaded = record(|sink| {
        let main = sink.thread(1, 1);
        let mut game = Game { sink, main, loader: main, now: 0 };
        for (count, ms) in [(2, 2), (2, 2), (12, 3), (2, 2), (2, 2)] {
            game.zone("update", |game| (0..count).for_each(|_| game.work("think", ms * MS)));
        }
    });
    let answer = ask(&loaded, Subject::Zones("update".into())).unwrap();
    let causes = answer.explanations[0].causes.iter().map(|cause| (cause.excess_ns / MS, text(&cause.sentence.0)));
    let expected = [(20, "think ran 12 times, against a usual 2"), (12, "think also took longer each time")];
    assert_eq!(causes.collect::<Vec<_>>(), expected.map(|(ms, text)| (ms, text.to_owned())));
}

#[test]
fn a_lock_leads_to_its_holder_and_on_to_what_held_that_up() {
    let hitch = |game: &mut Game<'_>| {
        let (start, end, site) = (game.now, game.now + 30 * MS, site(game.sink, "assets"));
        let lock = game.sink.add_lock(Lock { site, name: None });
        game.beside(game.loader, "decode_png", 30 * MS);
        game.sink.lock_obtain(lock, game.loader, start, Access::Exclusive);
        game.sink.lock_wait(lock, game.main, start, Access::Exclusive);
        switch(game.sink, 1, start, Some(LOADER), ThreadState::Runnable, Some(99));
        game.off_core(ThreadState::Sleeping, None, Some(LOADER), 30 * MS);
        switch(game.sink, 1, end - MS, Some(99), ThreadState::Sleeping, Some(LOADER));
        game.sink.lock_release(lock, None, end, Access::Exclusive);
        game.sink.lock_obtain(lock, game.main, end, Access::Exclusive);
        game.sink.lock_release(lock, None, end, Access::Exclusive);
    };
    let sentence =
        "render waited for lock assets, held by loader in decode_png, which waited for a core, taken by thread 99";
    check(hitch, Kind::Lock, "assets", sentence);
}

#[test]
fn time_off_a_core_names_the_thread_behind_it() {
    let waiting = |state, successor, waker| {
        move |game: &mut Game<'_>| {
            game.beside(game.loader, "unzip", 30 * MS);
            game.off_core(state, successor, waker, 30 * MS);
        }
    };
    let sentence = "render waited for a core, taken by loader in unzip";
    check(waiting(ThreadState::Runnable, Some(LOADER), None), Kind::Preempted, "loader", sentence);
    let sentence = "render was blocked until woken by loader in unzip";
    check(waiting(ThreadState::Sleeping, None, Some(LOADER)), Kind::Blocked, "render", sentence);
    let sentence = "render was blocked, perhaps waiting for loader in unzip";
    check(waiting(ThreadState::Sleeping, None, None), Kind::Blocked, "render", sentence);
    check(
        |game| game.off_core(ThreadState::Sleeping, None, None, 30 * MS),
        Kind::Blocked,
        "render",
        "render was blocked",
    );
}

#[test]
fn blocking_is_a_matter_of_calls_only_in_a_zone_that_usually_runs() {
    let nap = |game: &mut Game<'_>, ns| game.zone("read", |game| game.off_core(ThreadState::Sleeping, None, None, ns));
    let sentence = "read was blocked; load usually does not run";
    check(|game| game.zone("load", |game| nap(game, 30 * MS)), Kind::Blocked, "read", sentence);
    let loaded = record(|sink| {
        let main = sink.thread(1, MAIN);
        let mut game = Game { sink, main, loader: main, now: 0 };
        for count in [2, 2, 2, 32, 2, 2] {
            game.zone("load", |game| (0..count).for_each(|_| nap(game, MS)));
        }
    });
    let answer = ask(&loaded, Subject::Zones("load".into())).unwrap();
    assert!(matches!(first_cause(&answer.explanations), (Kind::MoreCalls, "read", 30, _)));
}

#[test]
fn a_pause_and_a_busy_gpu_are_told_apart_from_work() {
    let pause = |game: &mut Game<'_>| {
        let kind = game.sink.name("flip");
        game.sink.pause(Pause { track: game.loader, span: Span::new(game.now, game.now + 30 * MS), kind });
        game.now += 30 * MS;
    };
    check(pause, Kind::Gc, "garbage collector", "render was paused by the garbage collector");
    let gpu = |game: &mut Game<'_>| {
        let queue = game.sink.add_track(Track { kind: TrackKind::Gpu, pid: LOADER, ..Track::default() });
        game.beside(queue, "shadows", 29 * MS);
        game.off_core(ThreadState::Sleeping, None, None, 30 * MS);
    };
    check(gpu, Kind::Gpu, "shadows", "render waited for the GPU, which ran shadows");
}

#[test]
fn lost_events_are_said_and_not_blamed_on_a_zone() {
    let loaded = game(|game| {
        game.sink.lost(game.main, Span::new(game.now, game.now + 30 * MS), 2);
        game.now += 30 * MS;
    });
    let answer = ask(&loaded, FRAMES).unwrap();
    assert!(matches!(first_cause(&answer.explanations), (Kind::Other, "lost events", 30, _)));
    assert_eq!(text(&answer.explanations[0].notes[0].0), "The events of thread 11 were lost for 30ms of it.");
}

#[test]
fn what_cannot_be_explained_is_refused() {
    let loaded = game(|game| game.work("rare", MS));
    assert_eq!(ask(&loaded, Subject::Zones("rare".into())), Err(Refusal::TooFew(1)));
    assert_eq!(ask(&loaded, Subject::Zones("none".into())), Err(Refusal::NoSuchZone("none".into())));
    assert_eq!(ask(&loaded, Subject::Frames { set: None, number: Some(99) }), Err(Refusal::NoSuchFrame(99)));
    assert_eq!(ask(&record(|_| {}), FRAMES), Err(Refusal::NoFrames));
    assert_eq!(
        ask(&loaded, FRAMES).map(|answer| (answer.hitches, answer.explanations[0].causes.len())),
        Ok((Some(0), 0))
    );
}

#[test]
fn explanations_come_one_by_one_until_told_to_stop() {
    let loaded = record(|sink| {
        let (main, job, mut now) = (sink.thread(1, 1), site(sink, "job"), 0);
        for ms in [1; 20].into_iter().chain([5, 9, 7, 3]) {
            sink.begin(main, now, job);
            now += ms * MS;
            sink.end(main, now);
        }
    });
    let question = Question { subject: Subject::Zones("job".into()), span: Span::ALL, track: None, limit: 10 };
    let (whole, mut parts) = (explain(&loaded.trace, &question).unwrap(), Vec::new());
    let stopped = explain_while(&loaded.trace, &question, |share, so_far| {
        parts.push((share, so_far.map(|it| it.explanations.len())));
        share < 0.75
    });
    parts.dedup();
    assert_eq!(parts, [(0.0, None), (0.5, None), (0.625, Some(1)), (0.75, Some(2))]);
    assert_eq!(stopped.unwrap().explanations, whole.explanations[..2]);
    assert_eq!(explain_while(&loaded.trace, &question, |_, _| false), Err(Refusal::Stopped));
}
