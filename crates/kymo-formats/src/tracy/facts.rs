//! What is said of the program and its machine as a whole.

use kymo_model::system::CpuPlace;
use kymo_model::{AnomalyKind, PlotId, Sink, Time};
use rustc_hash::FxHashMap;

use super::event::Fields;
use super::meaning::{app_info_key, cpu_load_plot, lossy};
use super::{Protocol, Welcome};

const MAX_APP_INFO_BYTES: usize = 64 << 10;
const MAX_CPUS: u32 = 1 << 16;

#[derive(Default)]
pub(super) struct Facts {
    pid: u64,
    app_info_key: String,
    app_info: String,
    app_info_changed: bool,
    cpu_load: Option<PlotId>,
    /// By the address of a part's name.
    last_energy_readings: FxHashMap<u64, Time>,
}

impl Facts {
    pub fn new(protocol: &Protocol, welcome: &Welcome, pid: u64, sink: &mut impl Sink) -> Facts {
        sink.property("source", &protocol.to_string());
        sink.property("host", &welcome.host);
        sink.name_process(pid, &welcome.program);
        Facts { pid, app_info_key: app_info_key(&welcome.program), ..Facts::default() }
    }

    pub fn add_app_info(&mut self, line: &[u8], sink: &mut impl Sink) {
        if self.app_info.len() + line.len() > MAX_APP_INFO_BYTES {
            return sink.anomaly(AnomalyKind::TextTooLong, "app info beyond 64 KiB", 1, None);
        }
        self.app_info += &lossy(line);
        self.app_info.push('\n');
        self.app_info_changed = true;
    }

    pub fn add_cpu_load(&mut self, time: Time, percent: f32, sink: &mut impl Sink) {
        let plot = *self.cpu_load.get_or_insert_with(|| cpu_load_plot(self.pid, sink));
        sink.plot_point(plot, time, percent.into());
    }

    /// The mean power of a part that has used this energy since its last reading, if it has had one.
    pub fn watts(&mut self, part: u64, time: Time, microjoules: u64) -> Option<f64> {
        let elapsed_ns = time.saturating_sub(self.last_energy_readings.insert(part, time)?);
        (elapsed_ns > 0).then(|| microjoules as f64 * 1000.0 / elapsed_ns as f64)
    }

    pub fn power_part_count(&self) -> usize {
        self.last_energy_readings.len()
    }

    /// Passes on what has changed since the last call.
    pub fn report(&mut self, sink: &mut impl Sink) {
        if std::mem::take(&mut self.app_info_changed) {
            sink.property(&self.app_info_key, self.app_info.trim_end());
        }
    }
}

pub(super) fn place_cpu(mut fields: Fields<'_>, has_die: bool, sink: &mut impl Sink) {
    let place = CpuPlace { package: fields.u32(), die: if has_die { fields.u32() } else { 0 }, core: fields.u32() };
    match fields.u32() {
        cpu @ ..MAX_CPUS => sink.place_cpu(cpu, place),
        _ => sink.anomaly(AnomalyKind::MalformedData, "a CPU numbered beyond 65,535", 1, None),
    }
}
