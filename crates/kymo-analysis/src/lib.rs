//! Answers computed from a kymo trace.
