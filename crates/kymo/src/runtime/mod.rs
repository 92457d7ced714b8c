//! Recording without a recorder.

pub(crate) mod api {}
