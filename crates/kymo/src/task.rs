use std::pin::Pin;
use std::task::{Context, Poll};

use kymo_ring::word::SpanStep;

use crate::Span;
use crate::raw::Site;

/// Wraps a future in a [`Task`](crate::Task). Any of the items of [`zone!`](crate::zone) may follow it.
///
/// ```
/// # async fn fetch(_: &str) {}
/// # async fn main_task() {
/// kymo::task!("fetch", fetch("a.png"), attempt = 1).await;
/// # }
/// ```
#[macro_export]
macro_rules! task {
    ($name:literal, $future:expr $(, $($rest:tt)*)?) => {
        $crate::Task::new(
            $crate::__open!(Span, $name, begin_task(), $($($rest)*)?),
            $crate::__site!(::core::concat!($name, " (poll)"), ::core::option::Option::None),
            $future,
        )
    };
}

/// The body of a profiled async function. A `return` that is never reached tells the block its type, so that `?` and
/// coercions work as they did.
#[doc(hidden)]
#[macro_export]
macro_rules! __profile_async {
    (($name:literal $(, $($rest:tt)*)?) ($($result:ty)?) {$($body:tt)*}) => {
        $crate::task!($name, async move {
            $(
                if let ::core::option::Option::Some(result) = ::core::option::Option::None::<$result> {
                    return result;
                }
            )?
            $($body)*
        }, $($($rest)*)?)
        .await
    };
}

/// A future whose life, polls and waits are shown on a lane of their own. Each poll is also a zone of the thread that
/// made it. [`task!`](crate::task) and [`profile`](crate::profile) make one.
#[must_use = "futures do nothing unless they are awaited"]
#[derive(Debug)]
pub struct Task<F> {
    future: F,
    life: Life,
}

#[derive(Debug)]
struct Life {
    span: Span,
    poll_site: &'static Site,
    was_polled: bool,
}

impl<F> Task<F> {
    /// `span` comes from [`Site::begin_task`], and `poll_site` is for the zones on threads.
    #[inline]
    pub fn new(span: Span, poll_site: &'static Site, future: impl IntoFuture<IntoFuture = F>) -> Task<F> {
        Task { future: future.into_future(), life: Life { span, poll_site, was_polled: false } }
    }
}

impl<F: Future> Future for Task<F> {
    type Output = F::Output;

    #[inline]
    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<F::Output> {
        // SAFETY: the future stays pinned: it is never moved out, `Task` has no `Drop`, and is `Unpin` only if it is.
        let (future, life) = unsafe {
            let task = self.get_unchecked_mut();
            (Pin::new_unchecked(&mut task.future), &mut task.life)
        };
        if !life.span.is_recording() {
            return future.poll(context);
        }
        life.span.step(if std::mem::replace(&mut life.was_polled, true) {
            SpanStep::Poll
        } else {
            SpanStep::FirstPoll
        });
        let zone = life.poll_site.begin();
        let poll = future.poll(context);
        drop(zone);
        match poll {
            Poll::Ready(_) => life.span.end(SpanStep::Finish),
            Poll::Pending => life.span.step(SpanStep::Pending),
        }
        poll
    }
}

/// The task was cancelled as it waited, or a poll panicked.
impl Drop for Life {
    #[inline]
    fn drop(&mut self) {
        if self.was_polled {
            self.span.end(SpanStep::Finish);
        }
    }
}
