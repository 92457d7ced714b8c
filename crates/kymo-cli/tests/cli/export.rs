//! `kymo convert` to the formats of other tools.
