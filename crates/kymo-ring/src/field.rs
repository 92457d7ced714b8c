//! Typed fields, as payloads hold them.
