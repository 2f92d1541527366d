//! The messages and the client of today's contract, generated from `proto/gridsolve/v1`.
//!
//! Later releases may add fields and variants, so start a message from `default()`.

#![allow(missing_docs, clippy::all)]

include!(concat!(env!("OUT_DIR"), "/current/gridsolve.v1.rs"));

/// The contract as an encoded `FileDescriptorSet`, with its comments.
pub const FILE_DESCRIPTOR_SET: &[u8] = tonic::include_file_descriptor_set!("descriptors");
