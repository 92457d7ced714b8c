//! Resolves native addresses to functions and lines.

use kymo_model::Sink;
use kymo_model::code::Unresolved;

/// Resolves code without holding up its caller.
#[derive(Default)]
pub struct Resolver {}

impl Resolver {
    /// Takes more code to resolve, and describes to the sink what is ready.
    pub fn advance(&mut self, _code: Vec<Unresolved>, _sink: &mut impl Sink) {}

    /// Takes the last code, waits for all of it, and describes it.
    pub fn finish(self, _code: Vec<Unresolved>, _sink: &mut impl Sink) {}
}
