//! Programs that connect to the recorder.

use kymo_model::Sink;
use kymo_model::rows::ParameterKey;

use crate::{Activity, CaptureError, Source};

/// Records the programs that connect to one address.
pub struct Listener {}

impl Listener {
    /// Gives a new value to a parameter, if it is one of its programs'.
    pub fn set_parameter(&mut self, _key: ParameterKey, _value: i32, _sink: &mut impl Sink) {}
}

impl Source for Listener {
    fn poll(&mut self, _sink: &mut impl Sink) -> Result<Activity, CaptureError> {
        Ok(Activity::Absent)
    }

    fn finish(self, _sink: &mut impl Sink) {}
}
