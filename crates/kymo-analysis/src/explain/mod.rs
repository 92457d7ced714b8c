//! Why a frame or a zone was slow.
