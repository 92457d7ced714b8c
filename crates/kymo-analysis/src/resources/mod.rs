//! Messages, memory, locks, CPU time and code.
