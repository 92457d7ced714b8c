//! `kymo doctor`.

use std::process::ExitCode;

use kymo_capture::perf::{self, Refusal};
use kymo_capture::ring::RingHost;
use kymo_capture::tracy::TracySource;
use kymo_capture::{CaptureError, Origin};

use crate::report::{Column, Datum, FormatOption, Report};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    format: FormatOption,
}

fn refusal<T>(attempt: Result<T, CaptureError>, remedy: &str) -> Option<Refusal> {
    attempt.err().map(|error| Refusal { reason: error.to_string(), remedy: Some(remedy.to_owned()) })
}

pub fn run(args: &Args) -> anyhow::Result<ExitCode> {
    let origin = Origin::now();
    let clients = [
        ("kymo's zones", refusal(RingHost::create(origin), "make /dev/shm or the temporary folder writable")),
        ("Tracy's zones", refusal(TracySource::for_command(origin), "bring up the loopback interface")),
    ];
    let kernel = perf::examine().into_iter().map(|finding| (finding.part.name(), finding.refusal));
    let mut report = Report::start(args.format.format, ["what", "works", "reason", "remedy"].map(Column::text).into())?;
    for (what, refusal) in clients.into_iter().chain(kernel) {
        let works = if refusal.is_none() { "yes" } else { "no" };
        let (reason, remedy) = refusal.map_or((None, None), |refusal| (Some(refusal.reason), refusal.remedy));
        let [reason, remedy] = [reason, remedy].map(|text| text.map_or(Datum::Null, |text| Datum::Text(text.into())));
        report.row(&[Datum::Text(what.into()), Datum::Text(works.into()), reason, remedy])?;
    }
    report.finish()?;
    Ok(ExitCode::SUCCESS)
}
