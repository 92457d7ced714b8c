//! A plug-in with its own copy of the `kymo` crate, for a program to load and unload.

/// Records one zone.
// SAFETY: no other symbol has this name.
#[unsafe(no_mangle)]
pub extern "C" fn kymo_plugin_run() {
    kymo::zone!("in plugin");
}

/// Puts a call of its own on the stack of `callback`.
// SAFETY: no other symbol has this name.
#[unsafe(no_mangle)]
pub extern "C" fn kymo_plugin_call(callback: extern "C" fn()) {
    callback();
    std::hint::black_box(());
}
