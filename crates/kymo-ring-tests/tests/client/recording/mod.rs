//! Records real instrumented programs through the real sink, and reads the traces back.

mod damage;
mod events;
mod full_ring;
mod processes;
mod shared;
mod telemetry;
mod threads;
