//! What Chrome JSON, FXT and Perfetto share: events that come in any order.
