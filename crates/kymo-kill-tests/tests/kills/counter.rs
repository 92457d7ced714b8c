//! What a counting program has told, and what its trace must therefore hold.

use std::io::{BufRead, BufReader};
use std::ops::Range;
use std::process::{ChildStdin, Command, Stdio};
use std::sync::mpsc::{Receiver, RecvTimeoutError, channel};
use std::thread;
use std::time::{Duration, Instant};

use kymo_model::ZoneStatus;
use kymo_testkit::Loaded;

use crate::round::{Process, has_anomaly};

/// Only a hang takes this long.
const DEADLINE: Duration = Duration::from_secs(60);

/// A shell that runs a counter and then tells its status, which nobody else can learn once its recorder is dead.
pub fn reporting(counter: &str) -> [&str; 4] {
    ["sh", "-c", r#"ulimit -S -f unlimited; "$0"; echo status $?"#, counter]
}

pub struct Counter {
    input: Option<ChildStdin>,
    lines: Receiver<(Instant, String)>,
    /// Each word and number, with the time at which it came.
    told: Vec<(Instant, String, u64)>,
}

impl Counter {
    /// Starts a command that is a counter, or runs one.
    pub fn under(command: &mut Command) -> (Counter, Process) {
        let mut process = Process::start(command.stdin(Stdio::piped()).stdout(Stdio::piped()));
        let (output, (sender, lines)) = (BufReader::new(process.0.stdout.take().unwrap()), channel());
        thread::spawn(move || output.lines().try_for_each(|line| sender.send((Instant::now(), line.unwrap()))));
        (Counter { input: process.0.stdin.take(), lines, told: Vec::new() }, process)
    }

    /// Waits for a line, and says whether any process is left to write one.
    fn hear(&mut self) -> bool {
        let heard = self.lines.recv_timeout(DEADLINE);
        assert_ne!(heard, Err(RecvTimeoutError::Timeout), "it hangs, after {:?}", self.told.last());
        let Ok((time, line)) = heard else { return false };
        let (word, number) = line.split_once(' ').unwrap();
        self.told.push((time, word.to_owned(), number.parse().unwrap()));
        true
    }

    fn latest(&self, word: &str, until: Instant) -> Option<u64> {
        self.told.iter().rfind(|told| told.1 == word && told.0 <= until).map(|told| told.2)
    }

    /// Waits until it has started.
    pub fn pid(&mut self) -> u64 {
        assert!(!self.told.is_empty() || self.hear());
        self.told[0].2
    }

    /// Waits until it has recorded something.
    pub fn wait_for_a_count(&mut self) {
        while self.count_at(Instant::now()) == 0 {
            assert!(self.hear());
        }
    }

    /// Gives the time of the kill.
    pub fn kill(&mut self) -> Instant {
        let (pid, time) = (self.pid(), Instant::now());
        // SAFETY: the call takes only integers, and the pid is still the counter's, which runs until it is stopped.
        assert_eq!(unsafe { libc::kill(pid as libc::pid_t, libc::SIGKILL) }, 0);
        while self.hear() {}
        time
    }

    /// Checks that a [`reporting`] counter, unless it was never started, counts on and can then exit.
    pub fn assert_carries_on(&mut self) {
        let until = Instant::now() + Duration::from_millis(300);
        let is_late_count = |told: &(Instant, String, u64)| told.0 > until && told.1 == "count";
        while !self.told.last().is_some_and(is_late_count) {
            if !self.hear() {
                return assert_eq!(self.told.last(), None, "it ended by itself");
            }
        }
        self.input = None;
        while self.hear() {}
        assert_eq!(self.latest("status", Instant::now()), Some(0));
    }

    /// How many zones it had said it has ended, by some time.
    pub fn count_at(&self, time: Instant) -> u64 {
        self.latest("count", time).unwrap_or(0)
    }

    /// Checks that a trace has every zone from the first on, up to a second before `killed` at least.
    pub fn assert_short_by_a_second_at_most(&self, trace: Option<&Loaded>, killed: Instant) {
        let (numbers, due) = (trace.map_or(0..0, numbers), self.count_at(killed - Duration::from_secs(1)));
        assert!(numbers.start == 0 && numbers.end >= due, "{numbers:?}, of {due} and {}", self.count_at(killed));
    }
}

/// The numbers of a trace's zones. It checks that they have no gap, and that only those at either end are not whole.
pub fn numbers(trace: &Loaded) -> Range<u64> {
    let inner = trace.zones.get(1..trace.zones.len().saturating_sub(1)).unwrap_or_default();
    assert!(inner.iter().all(|zone| zone.status == ZoneStatus::Complete && zone.fields.len() == 1));
    let fields = trace.zones.iter().filter_map(|zone| zone.fields.first());
    let numbers: Vec<u64> = fields.map(|(_, number)| number.parse().unwrap()).collect();
    assert_eq!(numbers.windows(2).find(|pair| pair[0] + 1 != pair[1]), None);
    assert!(!["malformed_data", "damaged_block"].iter().any(|kind| has_anomaly(trace, kind)), "{:?}", trace.anomalies);
    numbers.first().map_or(0..0, |&first| first..first + numbers.len() as u64)
}
