//! Tracy's wire protocol.
