//! The trace that is being served, and the answers that are worth keeping between requests.

use std::convert::Infallible;
use std::sync::mpsc::Sender;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use kymo_analysis::Overview;
use kymo_model::rows::ParameterKey;
use kymo_store::{Reader, Trace, TraceState};

use crate::{Settings, api};

pub(crate) struct Session {
    reader: Mutex<Reader>,
    /// Apart from the reader, so that no query waits for a refresh.
    trace: Mutex<Arc<Trace>>,
    /// The size of the file that the page sent. Such a trace's path is only a name, and must not be opened.
    pub(crate) uploaded_bytes: Option<u64>,
    baseline: Mutex<Option<Arc<Session>>>,
    overview: LastAnswer<String, Overview>,
    pub(crate) settings: Arc<Settings>,
    pub(crate) unsaved_notes: api::notes::Unsaved,
    pub(crate) zones: api::zones::Kept,
    pub(crate) resources: api::resources::Kept,
    #[cfg(feature = "sql")]
    pub(crate) queries: api::sql::Queries,
    /// The way to the running program, if this process is its recorder.
    pub(crate) parameter_changes: Option<Sender<(ParameterKey, i32)>>,
}

impl Session {
    pub(crate) fn new(reader: Reader, settings: Arc<Settings>) -> Session {
        let trace = Mutex::new(reader.trace());
        Session {
            reader: Mutex::new(reader),
            trace,
            uploaded_bytes: None,
            baseline: Mutex::default(),
            overview: LastAnswer::default(),
            settings,
            unsaved_notes: Default::default(),
            zones: Default::default(),
            resources: Default::default(),
            #[cfg(feature = "sql")]
            queries: Default::default(),
            parameter_changes: None,
        }
    }

    pub(crate) fn uploaded(reader: Reader, bytes: u64, settings: Arc<Settings>) -> Session {
        Session { uploaded_bytes: Some(bytes), ..Session::new(reader, settings) }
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

    /// The trace that this one is compared with.
    pub(crate) fn baseline(&self) -> Option<Arc<Session>> {
        lock(&self.baseline).clone()
    }

    pub(crate) fn set_baseline(&self, baseline: Session) {
        *lock(&self.baseline) = Some(Arc::new(baseline));
    }

    /// The size of the user's file, which for another format is not that of the converted copy.
    pub(crate) fn file_bytes(&self, trace: &Trace) -> u64 {
        let on_disk = || trace.path().metadata().ok().filter(|_| trace.state() != TraceState::Live);
        self.uploaded_bytes.or_else(|| on_disk().map(|file| file.len())).unwrap_or(trace.file_bytes())
    }

    pub(crate) fn overview(&self, trace: &Trace) -> Arc<Overview> {
        self.overview.get(revision(trace), || kymo_analysis::overview(trace))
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

/// The answer to the last question, which should include the trace's [`revision`].
pub(crate) struct LastAnswer<Question, Answer>(Mutex<Option<(Question, Arc<Answer>)>>);

impl<Question, Answer> Default for LastAnswer<Question, Answer> {
    fn default() -> Self {
        LastAnswer(Mutex::new(None))
    }
}

impl<Question: PartialEq, Answer> LastAnswer<Question, Answer> {
    pub(crate) fn get(&self, question: Question, compute: impl FnOnce() -> Answer) -> Arc<Answer> {
        let Ok(answer) = self.try_get(question, || Ok::<_, Infallible>(compute()));
        answer
    }

    /// Keeps nothing of a computation that fails or is cancelled.
    pub(crate) fn try_get<Error>(
        &self,
        question: Question,
        compute: impl FnOnce() -> Result<Answer, Error>,
    ) -> Result<Arc<Answer>, Error> {
        let mut last = lock(&self.0);
        let kept = match last.take().filter(|(asked, _)| *asked == question) {
            Some(kept) => kept,
            None => (question, Arc::new(compute()?)),
        };
        Ok(Arc::clone(&last.insert(kept).1))
    }
}
