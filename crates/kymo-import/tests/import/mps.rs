//! Opening MPS telemetry files.
