//! Call stacks, and the images that they pass through.
