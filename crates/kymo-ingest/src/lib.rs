//! The rules that all of kymo's sources share: nesting, identity, order and anomalies.
