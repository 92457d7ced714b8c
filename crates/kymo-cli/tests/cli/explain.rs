//! `kymo explain`.
