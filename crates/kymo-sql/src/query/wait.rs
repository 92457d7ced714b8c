//! The threads that run queries, and how a caller waits for them.

use std::pin::pin;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};
use std::task::{Context, Poll, Wake, Waker};
use std::thread::{self, Thread};
use std::time::Duration;

use datafusion::common::runtime::SpawnedTask;
use tokio::runtime::{Builder, Runtime};

use crate::SqlError;

const CANCEL_CHECK: Duration = Duration::from_millis(10);
/// Planning recurses over the query, in code that is not optimised.
const STACK_BYTES: usize = 64 << 20;

/// Apart from any runtime of the caller's, whose threads a query would keep busy.
static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| {
    let runtime = Builder::new_multi_thread().thread_name("kymo-sql").thread_stack_size(STACK_BYTES).build();
    runtime.expect("a runtime with no drivers needs nothing that can fail")
});

/// Dropping the task stops it.
pub fn spawn<T: Send + 'static>(future: impl Future<Output = T> + Send + 'static) -> SpawnedTask<T> {
    let _entered = RUNTIME.enter();
    SpawnedTask::spawn(future)
}

/// Stops a query from another thread. Clones share their state.
#[derive(Clone, Debug, Default)]
pub struct Cancel(Arc<AtomicBool>);

/// Setting the flag cancels, as a signal handler can.
impl From<Arc<AtomicBool>> for Cancel {
    fn from(flag: Arc<AtomicBool>) -> Cancel {
        Cancel(flag)
    }
}

struct Unpark(Thread);

impl Wake for Unpark {
    fn wake(self: Arc<Self>) {
        self.0.unpark();
    }
}

impl Cancel {
    /// Has every wait for the query, now or later, end at once with [`SqlError::Cancelled`].
    pub fn cancel(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    pub(super) fn is_cancelled(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }

    /// Uses no timer of the runtime's, which would not fire while all of its threads are busy.
    pub(super) fn wait<T>(&self, future: impl Future<Output = T>) -> Result<T, SqlError> {
        let (waker, mut future) = (Waker::from(Arc::new(Unpark(thread::current()))), pin!(future));
        loop {
            // Checked after the poll, as a query that notices the cancelling itself ends with an error of its own.
            match future.as_mut().poll(&mut Context::from_waker(&waker)) {
                _ if self.is_cancelled() => return Err(SqlError::Cancelled),
                Poll::Ready(value) => return Ok(value),
                Poll::Pending => thread::park_timeout(CANCEL_CHECK),
            }
        }
    }
}
