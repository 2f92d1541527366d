//! The contract's messages and its client, generated from `proto/gridsolve/v1`.
//!
//! Later releases add fields and events, so end a message's literal with `..Default::default()`,
//! and a `match` with `_`.

#![allow(missing_docs, clippy::all)]

include!(concat!(env!("OUT_DIR"), "/client/gridsolve.v1.rs"));

/// The contract as an encoded `FileDescriptorSet`, with its comments.
pub const FILE_DESCRIPTOR_SET: &[u8] = tonic::include_file_descriptor_set!("descriptors");
