//! Records Tracy clients over TCP.
