//! Compiles the contract into Rust stubs and a descriptor set, without `protoc`.

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=proto");
    #[cfg(feature = "client")]
    stubs::generate()?;
    Ok(())
}

#[cfg(feature = "client")]
mod stubs {
    use std::{env, error::Error, fs, path::PathBuf};

    use prost::Message;
    use protox::prost_reflect::prost_types::FileDescriptorSet;
    use tonic_prost_build::{Builder, configure};

    pub(crate) fn generate() -> Result<(), Box<dyn Error>> {
        let mut compiler = protox::Compiler::new(["proto"])?;
        compiler
            .include_imports(true)
            .include_source_info(true)
            .open_file("gridsolve/v1/solver.proto")?;
        let mut contract = compiler.file_descriptor_set();

        // Without `json_name`, grpcurl prints other field names by reflection than from the files.
        let messages = contract.file.iter_mut().flat_map(|file| &mut file.message_type);
        for field in messages.flat_map(|message| &mut message.field) {
            field.json_name = Some(lower_camel_case(field.name()));
        }
        let out = PathBuf::from(env::var("OUT_DIR")?);
        fs::write(out.join("descriptors.bin"), contract.encode_to_vec())?;

        let client = configure().bytes(".").build_server(false);
        compile(client, contract.clone(), out.join("client"))?;

        // The server's stub is made apart from the client's, since it has a codec of its own.
        let mut server = configure().build_client(false).codec_path("crate::server::wire::Codec");
        server = server.extern_path(".gridsolve.v1", "crate::api::v1");
        // Its messages are boxed, or every future and stream that they pass would copy kilobytes.
        let services = contract.file.iter().flat_map(|file| &file.service);
        for method in services.flat_map(|service| &service.method) {
            for message in [method.input_type(), method.output_type()] {
                let path = message.replace(".gridsolve.v1.", "crate::api::v1::");
                server = server.extern_path(message, format!("::std::boxed::Box<{path}>"));
            }
        }
        compile(server, contract, out.join("server"))
    }

    fn compile(
        stubs: Builder,
        mut contract: FileDescriptorSet,
        folder: PathBuf,
    ) -> Result<(), Box<dyn Error>> {
        // Rustdoc would run the indented examples in the comments as Rust.
        let sources = contract.file.iter_mut().filter_map(|file| file.source_code_info.as_mut());
        for location in sources.flat_map(|source| &mut source.location) {
            if let Some(comment) = &mut location.leading_comments {
                *comment = fence_indented_blocks(comment);
            }
        }
        fs::create_dir_all(&folder)?;
        Ok(stubs.out_dir(folder).compile_fds(contract)?)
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
}
