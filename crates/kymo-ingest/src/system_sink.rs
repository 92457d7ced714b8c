use kymo_model::code::{Blob, Call, Code, Image, SourceLine};
use kymo_model::system::{Access, CoreStay, CpuPlace, HardwareSample, Lock, MemoryCall, OsThread, Sample, Switch};
use kymo_model::{
    AnomalyKind, CodeId, Gap, GapKind, LockId, PlotStyle, PlotUnit, PoolId, Sink, SiteId, Span, StackId, SystemSink,
    Time, Track, TrackId, TrackKind,
};
use kymo_store::Definition;

use crate::Ingest;
use crate::locks::Request;
use crate::memory::Heap;

impl Ingest {
    #[inline]
    fn request(&mut self, lock: LockId, track: TrackId, time: Time, access: Access) -> Request {
        self.other_events += 1;
        Request { lock, track, time: self.in_range(time, Some(track)), access }
    }

    #[inline]
    fn memory_call(&mut self, call: MemoryCall) -> MemoryCall {
        self.other_events += 1;
        MemoryCall { time: self.in_range(call.time, Some(call.track)), ..call }
    }
}

impl SystemSink for Ingest {
    fn code(&mut self, pid: u64, address: u64) -> (CodeId, bool) {
        self.stacks.code(&mut self.writer, pid, address)
    }

    fn describe_code(&mut self, id: CodeId, code: Code) {
        self.writer.define(Definition::Code(id, code));
    }

    fn map_image(&mut self, pid: u64, image: Image) {
        self.writer.define(Definition::Image(Image { path: (*image.path.to_string_lossy()).into(), ..image.clone() }));
        self.images.map(pid, image);
    }

    #[inline]
    fn native_code(&mut self, pid: u64, address: u64) -> CodeId {
        self.images.code(pid, address, |code| self.stacks.add_code(&mut self.writer, code))
    }

    fn script_code(&mut self, line: &SourceLine) -> CodeId {
        self.stacks.script_code(&mut self.writer, line)
    }

    fn stack(&mut self, calls: &[CodeId]) -> Option<StackId> {
        self.stacks.stack(&mut self.writer, calls)
    }

    fn reserve_stack(&mut self) -> StackId {
        self.stacks.reserve()
    }

    fn define_stack(&mut self, id: StackId, innermost: CodeId, caller: Option<StackId>) {
        self.writer.define(Definition::Stack(id, Call { code: innermost, caller }));
    }

    fn blob(&mut self, blob: Blob) {
        if self.is_short_enough(&blob.bytes, "embedded files") {
            self.writer.push(blob);
        }
    }

    fn sample(&mut self, sample: Sample) {
        let time = self.in_range(sample.time, Some(sample.track));
        self.push(Sample { time, ..sample });
    }

    fn hardware_sample(&mut self, sample: HardwareSample) {
        let time = self.in_range(sample.time, None);
        self.push(HardwareSample { time, ..sample });
    }

    fn add_lock(&mut self, lock: Lock) -> LockId {
        let id = self.names.next_lock();
        self.describe_lock(id, lock);
        id
    }

    fn describe_lock(&mut self, id: LockId, lock: Lock) {
        self.writer.define(Definition::Lock(id, lock));
    }

    #[inline(always)]
    fn lock_wait(&mut self, lock: LockId, track: TrackId, time: Time, access: Access) {
        let request = self.request(lock, track, time, access);
        self.locks.wait(request, &mut self.writer, &mut self.anomalies);
    }

    #[inline(always)]
    fn lock_obtain(&mut self, lock: LockId, track: TrackId, time: Time, access: Access) {
        let request = self.request(lock, track, time, access);
        self.locks.obtain(request, &mut self.writer, &mut self.anomalies);
    }

    #[inline(always)]
    fn lock_release(&mut self, lock: LockId, track: Option<TrackId>, time: Time, access: Access) {
        let time = self.in_range(time, track);
        if !self.locks.release(lock, track, time, access, &mut self.writer) {
            self.anomalies.add(AnomalyKind::UnmatchedLock, "", 1, track, Some(time));
        }
    }

    fn lock_mark(&mut self, lock: LockId, track: TrackId, site: SiteId) {
        if !self.locks.mark(lock, track, site) {
            self.anomalies.add(AnomalyKind::UnmatchedLock, "", 1, Some(track), None);
        }
    }

    fn pool(&mut self, pid: u64, name: &str) -> PoolId {
        let pool = self.names.pool(&mut self.writer, pid, name);
        if pool.0 as usize == self.heaps.len() {
            let plot = self.plot(pid, &Heap::plot_name(name));
            self.style_plot(plot, PlotStyle { unit: PlotUnit::Bytes, stepped: true, ..PlotStyle::default() });
            self.heaps.push(Heap::new(pool, plot));
        }
        pool
    }

    #[inline(always)]
    fn allocate(&mut self, pool: PoolId, address: u64, size: u64, call: MemoryCall) {
        let call = self.memory_call(call);
        self.heaps[pool.0 as usize].allocate(address, size, call, &mut self.writer, &mut self.anomalies);
    }

    #[inline(always)]
    fn free(&mut self, pool: PoolId, address: u64, call: MemoryCall) {
        let call = self.memory_call(call);
        self.heaps[pool.0 as usize].free(address, call, &mut self.writer, &mut self.anomalies);
    }

    #[inline(always)]
    fn is_live(&self, pool: PoolId, address: u64) -> bool {
        self.heaps[pool.0 as usize].is_live(address)
    }

    fn discard(&mut self, pool: PoolId, call: MemoryCall) {
        let call = self.memory_call(call);
        self.heaps[pool.0 as usize].discard(call, &mut self.writer, &mut self.anomalies);
    }

    fn place_cpu(&mut self, cpu: u32, place: CpuPlace) {
        self.writer.define(Definition::Cpu(cpu, place));
    }

    fn describe_os_thread(&mut self, tid: u64, thread: OsThread) {
        if let Some((pid, name)) = thread.pid.zip(thread.name.as_deref().filter(|name| !name.is_empty())) {
            self.identities.take_os_name(&mut self.writer, pid, tid, name);
        }
        self.writer.define(Definition::OsThread(tid, thread));
    }

    fn switch(&mut self, switch: Switch) {
        let time = self.in_range(switch.time, None);
        self.other_events += 1;
        self.scheduler.switch(Switch { time, ..switch }, &mut self.writer, &mut self.anomalies);
    }

    fn wakeup(&mut self, tid: u64, time: Time, from_cpu: Option<u32>) {
        self.wakeup_by(tid, time, from_cpu.and_then(|cpu| self.scheduler.running_on(cpu)));
    }

    fn wakeup_by(&mut self, tid: u64, time: Time, waker: Option<u64>) {
        let time = self.in_range(time, None);
        self.scheduler.wakeup(tid, time, waker);
    }

    fn core_lost(&mut self, cpu: u32, span: Span, count: u64) {
        let span = self.span_in_range(span, None);
        let track = self.scheduler.gap_tracks.get(&cpu).copied().unwrap_or_else(|| {
            self.add_track(Track { name: format!("CPU {cpu}"), kind: TrackKind::Core, ..Track::default() })
        });
        self.scheduler.gap_tracks.insert(cpu, track);
        self.scheduler.lose(cpu, span, &mut self.writer);
        self.writer.push(Gap { track, start: span.start, end: span.end, kind: GapKind::Lost });
        self.anomalies.add(AnomalyKind::LostKernelEvents, "", count, Some(track), Some(span.start));
    }

    fn stay(&mut self, stay: CoreStay) {
        let span = self.span_in_range(stay.span, None);
        let wakeup = stay.wakeup.filter(|wakeup| (Span::ALL.start..=span.start).contains(&wakeup.time));
        self.other_events += 1;
        self.scheduler.store(CoreStay { span, wakeup, ..stay }, None, &mut self.writer);
    }
}
