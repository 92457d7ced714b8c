//! What is said of the program and its machine as a whole, and the count of what was skipped.

use std::mem::take;

use kymo_model::{AnomalyKind, PlotId, PlotStyle, PlotUnit, Sink, Time};
use rustc_hash::FxHashSet;

use super::event::{Family, Fields, lossy};
use super::{Protocol, Welcome};

const MAX_APP_INFO_BYTES: usize = 64 << 10;
const MAX_CORES: usize = 1 << 16;

#[derive(Default)]
pub(super) struct Facts {
    pid: u64,
    /// Holds the program's name, as one trace can have several programs.
    app_info_key: String,
    app_info: String,
    app_info_changed: bool,
    packages: FxHashSet<u32>,
    /// Package, die and core.
    cores: FxHashSet<[u32; 3]>,
    hardware_threads: u64,
    topology_changed: bool,
    cpu_load: Option<PlotId>,
    skipped: [u64; Family::SUBJECTS.len()],
}

impl Facts {
    pub fn new(protocol: &Protocol, welcome: &Welcome, sink: &mut impl Sink) -> Facts {
        sink.property("source", &protocol.to_string());
        sink.property("host", &welcome.host);
        sink.name_process(welcome.pid, &welcome.program);
        Facts { pid: welcome.pid, app_info_key: format!("app_info.{}", welcome.program), ..Facts::default() }
    }

    pub fn add_app_info(&mut self, line: &[u8], sink: &mut impl Sink) {
        if self.app_info.len() + line.len() > MAX_APP_INFO_BYTES {
            return sink.anomaly(AnomalyKind::NotStored, "app info beyond 64 KiB", 1, None);
        }
        self.app_info += &lossy(line);
        self.app_info.push('\n');
        self.app_info_changed = true;
    }

    pub fn add_hardware_thread(&mut self, mut fields: Fields<'_>) {
        let core @ [package, ..] = [fields.u32(), fields.u32(), fields.u32()];
        if self.cores.len() < MAX_CORES {
            self.packages.insert(package);
            self.cores.insert(core);
        }
        self.hardware_threads += 1;
        self.topology_changed = true;
    }

    pub fn add_cpu_load(&mut self, time: Time, percent: f32, sink: &mut impl Sink) {
        let plot = *self.cpu_load.get_or_insert_with(|| {
            let plot = sink.plot(self.pid, "System CPU load");
            sink.style_plot(plot, PlotStyle { unit: PlotUnit::Percent, ..PlotStyle::default() });
            plot
        });
        sink.plot_point(plot, time, percent.into());
    }

    #[inline]
    pub fn skip(&mut self, family: Family) {
        self.skipped[family as usize] += 1;
    }

    /// Passes on what has changed since the last call.
    pub fn report(&mut self, sink: &mut impl Sink) {
        if take(&mut self.app_info_changed) {
            sink.property(&self.app_info_key, self.app_info.trim_end());
        }
        if take(&mut self.topology_changed) {
            let (packages, cores, threads) = (self.packages.len(), self.cores.len(), self.hardware_threads);
            sink.property("cpu_topology", &format!("packages: {packages}, cores: {cores}, threads: {threads}"));
        }
        for (subject, count) in Family::SUBJECTS.into_iter().zip(take(&mut self.skipped)) {
            if count > 0 {
                sink.anomaly(AnomalyKind::NotStored, subject, count, None);
            }
        }
    }
}
