//! Compiles the contract into Rust stubs and a descriptor set, without `protoc`.

use std::{env, error::Error, fs, path::PathBuf};

use prost::Message;

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=proto");

    let mut compiler = protox::Compiler::new(["proto"])?;
    compiler
        .include_imports(true)
        .include_source_info(true)
        .open_file("gridsolve/v1/solver.proto")?;
    let mut descriptors = compiler.file_descriptor_set();

    // Without `json_name`, grpcurl prints other field names by reflection than from the files.
    let messages = descriptors.file.iter_mut().flat_map(|file| &mut file.message_type);
    for field in messages.flat_map(|message| &mut message.field) {
        field.json_name = Some(lower_camel_case(field.name()));
    }
    let out = PathBuf::from(env::var("OUT_DIR")?);
    fs::write(out.join("descriptors.bin"), descriptors.encode_to_vec())?;

    // Rustdoc would run the indented JSON examples in the methods' comments as Rust.
    let sources = descriptors.file.iter_mut().filter_map(|file| file.source_code_info.as_mut());
    for location in sources.flat_map(|source| &mut source.location) {
        if let Some(comment) = &mut location.leading_comments {
            *comment = fence_indented_blocks(comment);
        }
    }
    tonic_prost_build::configure()
        .bytes(".")
        .build_server(false)
        .compile_fds(descriptors.clone())?;

    // The server's stub is made apart from the client's, since it has a codec of its own.
    fs::create_dir_all(out.join("server"))?;
    tonic_prost_build::configure()
        .build_client(false)
        .extern_path(".gridsolve.v1", "crate::api::v1")
        .codec_path("crate::server::wire::Codec")
        .out_dir(out.join("server"))
        .compile_fds(descriptors)?;
    Ok(())
}

fn lower_camel_case(name: &str) -> String {
    let mut words = name.split('_');
    let mut camel = words.next().unwrap_or_default().to_owned();
    for word in words {
        let (initial, rest) = word.split_at(word.len().min(1));
        camel.push_str(&initial.to_uppercase());
        camel.push_str(rest);
    }
    camel
}

fn fence_indented_blocks(comment: &str) -> String {
    let fence = |paragraph: &str| match paragraph.starts_with("   ") {
        true => format!(" ```text\n{}\n ```", paragraph.trim_end()),
        false => paragraph.to_owned(),
    };
    comment.split("\n\n").map(fence).collect::<Vec<_>>().join("\n\n")
}
