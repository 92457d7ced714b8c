//! SQL and Parquet over kymo traces.
