//! The contract in Rust: generated stubs, and the translation between its messages and the solvers.

/// The messages and stubs generated from `proto/gridsolve/v1`.
#[allow(missing_docs, clippy::all)]
pub mod v1 {
    tonic::include_proto!("gridsolve.v1");

    /// The contract as an encoded `FileDescriptorSet`, with its comments.
    pub const FILE_DESCRIPTOR_SET: &[u8] = tonic::include_file_descriptor_set!("descriptors");
}
