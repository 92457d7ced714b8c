//! Requests that move between tokio's threads.
//!
//!     kymo record -o tokio.kymo -- cargo run -p kymo-example-tokio

use std::time::Duration;

use tracing::{Span, field, info, instrument};
use tracing_subscriber::prelude::*;

#[instrument]
fn checksum(bytes: u64) -> u64 {
    (0..bytes).fold(0, |sum, byte| sum * 31 % 65_521 + byte)
}

#[instrument(fields(status = field::Empty))]
async fn serve(request: u64) {
    tokio::time::sleep(Duration::from_millis(request % 5 + 1)).await;
    let sum = checksum(1000 * request);
    tokio::task::yield_now().await;
    Span::current().record("status", if request % 10 == 9 { 404 } else { 200 });
    info!(request, sum, "served");
}

#[tokio::main(worker_threads = 2)]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    kymo_tracing::Subscriber::with_filter("info".parse()?).init();
    log::warn!("this line comes from the log crate");
    (0..100).map(serve).collect::<tokio::task::JoinSet<()>>().join_all().await;
    Ok(())
}
