//! Locks, memory and GPUs.

use std::ffi::c_void;
use std::time::{Duration, Instant};

use kymo::{Access, GpuQueue, LockHooks};

use crate::described::{Pool, Site, is_making, recorded};
use crate::value::Text;

#[inline]
fn report(hook: fn(LockHooks, Access), site: Option<&Site>, lock: *const c_void, is_shared: bool) {
    if let Some(place) = recorded(site).and_then(Site::lock) {
        hook(place.hooks_for(lock.addr()), if is_shared { Access::Shared } else { Access::Exclusive });
    }
}

/// The pool to report to, if there is anything to report. In the default pool, address 0 is a failed `malloc`.
#[inline]
fn pool_for(pool: Option<&Pool>, address: Option<usize>) -> Option<&'static kymo::Pool> {
    static DEFAULT: kymo::Pool = kymo::Pool::new("default");
    match pool {
        _ if !kymo::is_recording() || is_making() => None,
        Some(pool) => pool.get(),
        None => (address != Some(0)).then_some(&DEFAULT),
    }
}

api! {
    fn kymo_lock_waiting(site: Option<&Site>, lock: *const c_void, is_shared: bool) {
        report(LockHooks::waiting, site, lock, is_shared);
    }

    fn kymo_lock_obtained(site: Option<&Site>, lock: *const c_void, is_shared: bool) {
        report(LockHooks::obtained, site, lock, is_shared);
    }

    fn kymo_lock_releasing(site: Option<&Site>, lock: *const c_void, is_shared: bool) {
        report(LockHooks::releasing, site, lock, is_shared);
    }

    fn kymo_allocated(pool: Option<&Pool>, address: usize, size: usize) {
        if let Some(pool) = pool_for(pool, Some(address)) {
            pool.allocated(address, size);
        }
    }

    fn kymo_freeing(pool: Option<&Pool>, address: usize) {
        if let Some(pool) = pool_for(pool, Some(address)) {
            pool.freeing(address);
        }
    }

    fn kymo_discarding(pool: Option<&Pool>) {
        if let Some(pool) = pool_for(pool, None) {
            pool.discarding();
        }
    }

    fn kymo_gpu_new(name: Text, ns_per_tick: f64, ticks: u64) -> Option<Box<GpuQueue>> {
        Some(Box::new(GpuQueue::new(&name.lossy(), ns_per_tick, ticks)))
    }

    fn kymo_gpu_free(gpu: Option<Box<GpuQueue>>) {
        drop(gpu);
    }

    fn kymo_gpu_calibrate(gpu: Option<&GpuQueue>, ticks: u64, ns_ago: u64) {
        if let Some((gpu, moment)) = gpu.zip(Instant::now().checked_sub(Duration::from_nanos(ns_ago))) {
            gpu.calibrate(ticks, moment);
        }
    }

    fn kymo_gpu_begin(gpu: Option<&GpuQueue>, site: Option<&Site>, list: u32, query: u32) {
        if let Some((gpu, site)) = gpu.zip(recorded(site).and_then(Site::get)) {
            gpu.begin(site, list, query);
        }
    }

    fn kymo_gpu_end(gpu: Option<&GpuQueue>, list: u32, query: u32) {
        gpu.inspect(|gpu| gpu.end(list, query));
    }

    fn kymo_gpu_time(gpu: Option<&GpuQueue>, query: u32, ticks: u64) {
        gpu.inspect(|gpu| gpu.time(query, ticks));
    }
}
