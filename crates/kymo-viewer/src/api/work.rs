//! How a panel's question is answered: in parts if it takes long, and no further once the page has stopped listening.
//!
//! The reply is a line of JSON for each [`Step`]. The last is `done` or `failed`.

use std::convert::Infallible;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use axum::Json;
use axum::body::Body;
use axum::extract::State;
use axum::routing::{self, MethodRouter};
use serde::Serialize;
use serde::de::DeserializeOwned;
use tokio::sync::mpsc;

use crate::session::{Session, lock};

const FIRST_PART_AFTER: Duration = Duration::from_millis(150);
const PART_EVERY: Duration = Duration::from_millis(400);
/// The work goes on for at least this many times as long as its last part took to make.
const WORK_PER_PART: u32 = 4;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
enum Step<Reply> {
    Part { share: f64, reply: Option<Reply> },
    Done(Reply),
    Failed(String),
}

/// Why there is no answer, in words that the panel shows.
pub(crate) struct Stop(pub String);

impl<Text: Into<String>> From<Text> for Stop {
    fn from(reason: Text) -> Stop {
        Stop(reason.into())
    }
}

/// The line to the page, while one question is being answered. Threads can share it.
pub(crate) struct Work {
    lines: mpsc::Sender<Vec<u8>>,
    next_part: Mutex<Instant>,
}

impl Work {
    /// Fails once the page has dropped the request.
    pub(crate) fn check(&self) -> Result<(), Stop> {
        if self.lines.is_closed() { Err("The request was cancelled.".into()) } else { Ok(()) }
    }

    /// Has the next report send a part, for work that is known to be long.
    pub(crate) fn hurry(&self) {
        *lock(&self.next_part) = Instant::now();
    }

    /// Says that `share` of the work is done, from 0 to 1. A few times a second, `so_far` is called and the page is
    /// sent what it gives. Fails like [`Work::check`].
    pub(crate) fn report<Reply: Serialize>(
        &self,
        share: f64,
        so_far: impl FnOnce() -> Option<Reply>,
    ) -> Result<(), Stop> {
        self.check()?;
        let mut next_part = lock(&self.next_part);
        let now = Instant::now();
        if now >= *next_part && self.lines.capacity() > 0 {
            // A page that is slow to read only misses a part.
            self.lines.try_send(line(&Step::Part { share, reply: so_far() })).ok();
            *next_part = Instant::now() + PART_EVERY.max(WORK_PER_PART * now.elapsed());
        }
        Ok(())
    }
}

fn line<Reply: Serialize>(step: &Step<Reply>) -> Vec<u8> {
    let mut line = serde_json::to_vec(step).unwrap_or_else(|_| br#"{"failed":"The reply is not JSON."}"#.to_vec());
    line.push(b'\n');
    line
}

/// The route for a question that the page asks with `useAnswer` or `askPanel`.
pub(crate) fn answer<Request, Reply>(
    query: fn(&Session, Request, &Work) -> Result<Reply, Stop>,
) -> MethodRouter<Arc<Session>>
where
    Request: DeserializeOwned + Send + 'static,
    Reply: Serialize + 'static,
{
    routing::post(move |State(session): State<Arc<Session>>, Json(request)| async move {
        let (lines, mut receiver) = mpsc::channel(1);
        tokio::task::spawn_blocking(move || {
            let work = Work { lines, next_part: Mutex::new(Instant::now() + FIRST_PART_AFTER) };
            let outcome = work.check().and_then(|()| query(&session, request, &work));
            work.lines.blocking_send(line(&outcome.map_or_else(|Stop(why)| Step::Failed(why), Step::Done))).ok();
        });
        // The server drops the body, and so closes the channel, when the connection closes.
        Body::from_stream(futures_util::stream::poll_fn(move |context| {
            receiver.poll_recv(context).map(|line| line.map(Ok::<_, Infallible>))
        }))
    })
}

#[cfg(test)]
mod tests {
    use std::io::{BufRead, BufReader, Write};
    use std::net::TcpStream;
    use std::sync::atomic::{AtomicBool, Ordering};
    use std::thread;

    use kymo_ingest::Ingest;
    use kymo_store::Reader;

    use super::*;
    use crate::Settings;

    static STOPPED: AtomicBool = AtomicBool::new(false);

    fn endless(_: &Session, (): (), work: &Work) -> Result<u32, Stop> {
        loop {
            work.report(0.5, || Some(7)).inspect_err(|_| STOPPED.store(true, Ordering::Relaxed))?;
            thread::sleep(Duration::from_millis(5));
        }
    }

    #[test]
    fn hurried_work_sends_its_first_report() {
        let (lines, mut page) = mpsc::channel(1);
        let work = Work { lines, next_part: Mutex::new(Instant::now() + Duration::from_secs(3600)) };
        assert!(work.report(0.25, || Some(1)).is_ok() && page.is_empty());
        work.hurry();
        assert!(work.report(0.5, || Some(2)).is_ok());
        assert_eq!(page.try_recv().unwrap(), b"{\"part\":{\"share\":0.5,\"reply\":2}}\n");
    }

    #[tokio::test(flavor = "multi_thread", worker_threads = 1)]
    async fn a_long_answer_comes_in_parts_and_stops_when_the_page_hangs_up() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("empty.kymo");
        Ingest::create(&path).unwrap().finish().unwrap();
        let session = Arc::new(Session::new(Reader::open(&path).unwrap(), Arc::new(Settings::default())));
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let mut page = TcpStream::connect(listener.local_addr().unwrap()).unwrap();
        let routes = axum::Router::new().route("/", answer(endless)).with_state(session);
        tokio::spawn(axum::serve(listener, routes).into_future());

        page.write_all(b"POST / HTTP/1.1\r\nContent-Type: application/json\r\nContent-Length: 4\r\n\r\nnull").unwrap();
        let part = BufReader::new(page).lines().map_while(Result::ok).find(|line| line.starts_with('{'));
        assert_eq!(part.as_deref(), Some(r#"{"part":{"share":0.5,"reply":7}}"#));
        let began = Instant::now();
        while !STOPPED.load(Ordering::Relaxed) {
            assert!(began.elapsed() < Duration::from_secs(60), "the work went on");
            thread::sleep(Duration::from_millis(5));
        }
    }
}
