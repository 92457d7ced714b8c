//! Opening Unreal files.
