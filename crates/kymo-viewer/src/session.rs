//! The trace that is being served, and the answers that are worth keeping between requests.

use std::sync::mpsc::Sender;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use kymo_analysis::{Embedded, Overview, StatsQuery, StatsReport};
use kymo_model::Span;
use kymo_model::rows::ParameterKey;
use kymo_store::{Entry, Reader, Table, Trace};

pub(crate) struct Session {
    reader: Mutex<Reader>,
    /// Apart from the reader, so that no query waits for a refresh.
    trace: Mutex<Arc<Trace>>,
    overview: LastAnswer<String, Overview>,
    stats: LastAnswer<(String, Span, Option<String>), StatsReport>,
    embedded: LastAnswer<u64, Embedded>,
    #[cfg(feature = "sql")]
    pub(crate) queries: crate::api::sql::Queries,
    /// The way to the running program, if this process is its recorder.
    pub(crate) parameter_changes: Option<Sender<(ParameterKey, i32)>>,
}

impl Session {
    pub(crate) fn new(reader: Reader) -> Session {
        let trace = Mutex::new(reader.trace());
        Session {
            reader: Mutex::new(reader),
            trace,
            overview: LastAnswer::none(),
            stats: LastAnswer::none(),
            embedded: LastAnswer::none(),
            #[cfg(feature = "sql")]
            queries: Default::default(),
            parameter_changes: None,
        }
    }

    /// Picks up what has been written since the last time.
    pub(crate) fn refresh(&self) {
        let mut reader = lock(&self.reader);
        reader.refresh();
        *lock(&self.trace) = reader.trace();
    }

    pub(crate) fn trace(&self) -> Arc<Trace> {
        Arc::clone(&lock(&self.trace))
    }

    pub(crate) fn overview(&self, trace: &Trace) -> Arc<Overview> {
        self.overview.get(revision(trace), || kymo_analysis::overview(trace))
    }

    /// It takes a read of all the code, so it is counted again only when there is more.
    pub(crate) fn embedded(&self, trace: &Trace) -> Arc<Embedded> {
        let blobs = trace.roots(Table::BLOBS).iter().map(Entry::rows).fold(0, u64::saturating_add);
        self.embedded.get(blobs, || kymo_analysis::embedded(trace))
    }

    /// Sorting and scrolling a table ask for the same report again.
    pub(crate) fn stats(&self, trace: &Trace, query: &StatsQuery) -> Arc<StatsReport> {
        self.stats.get((revision(trace), query.span, query.filter.clone()), || kymo_analysis::stats(trace, query))
    }
}

/// Differs between two snapshots of a trace if any answer may. Queries add anomalies as they find damage.
pub(crate) fn revision(trace: &Trace) -> String {
    let anomalies = trace.anomalies().iter().fold(0, |sum, anomaly| anomaly.count.saturating_add(sum));
    format!("{}-{:?}-{anomalies}", trace.file_bytes(), trace.state())
}

/// A query that panicked leaves nothing here half changed, so the next may go on.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

struct LastAnswer<Question, Answer>(Mutex<Option<(Question, Arc<Answer>)>>);

impl<Question: PartialEq, Answer> LastAnswer<Question, Answer> {
    fn none() -> Self {
        LastAnswer(Mutex::new(None))
    }

    fn get(&self, question: Question, compute: impl FnOnce() -> Answer) -> Arc<Answer> {
        let mut last = lock(&self.0);
        last.take_if(|(asked, _)| *asked != question);
        Arc::clone(&last.get_or_insert_with(|| (question, Arc::new(compute()))).1)
    }
}
