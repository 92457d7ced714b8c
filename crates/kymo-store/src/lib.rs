//! The .kymo file: blocks, indexes and summaries.
