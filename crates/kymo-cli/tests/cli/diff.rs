//! `kymo diff`.
