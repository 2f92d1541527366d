//! gzip and zstd, for requests and for replies.

use std::io::{self, BufReader, Read, Write};

use bytes::{Buf, Bytes};
use flate2::{Compression, bufread::MultiGzDecoder, write::GzEncoder};
use http::HeaderMap;
use tonic::Status;

use super::malformed;
use crate::solver::Control;

/// 8 MiB, as RFC 9659 sets for HTTP. Levels up to 19 stay within it.
const ZSTD_WINDOW_LOG: u32 = 23;
/// A decoder's tables and buffers, besides its window.
const DECODER_STATE: u64 = 512 << 10;
/// How much is compressed or decompressed between looks at the [`Control`].
const STEP: u64 = 1 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Encoding {
    Zstd,
    Gzip,
}

impl Encoding {
    /// The value of `grpc-accept-encoding`.
    pub(super) const ACCEPTED: &str = "identity,gzip,zstd";
    /// The faster comes first.
    const ALL: [Self; 2] = [Self::Zstd, Self::Gzip];

    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Zstd => "zstd",
            Self::Gzip => "gzip",
        }
    }

    /// How the request is compressed, if its prefix says that it is.
    pub(crate) fn of_request(headers: &HeaderMap) -> Result<Option<Self>, Status> {
        let Some(name) = headers.get("grpc-encoding").filter(|&name| name != "identity") else {
            return Ok(None);
        };
        let known = Self::ALL.into_iter().find(|encoding| name == encoding.name());
        known.map(Some).ok_or_else(|| Status::unimplemented("grpc-encoding must be gzip or zstd"))
    }

    /// The best that the caller accepts.
    pub(crate) fn for_replies(headers: &HeaderMap) -> Option<Self> {
        let accepted = headers.get("grpc-accept-encoding")?.to_str().ok()?;
        Self::ALL
            .into_iter()
            .find(|ours| accepted.split(',').any(|name| name.trim() == ours.name()))
    }

    pub(super) fn compress<'a>(
        self,
        pieces: impl IntoIterator<Item = &'a Bytes>,
        control: &Control,
    ) -> io::Result<Vec<u8>> {
        let feed = |encoder: &mut dyn Write| {
            pieces.into_iter().flat_map(|piece| piece.chunks(STEP as usize)).try_for_each(|chunk| {
                control.check().map_err(io::Error::other)?;
                encoder.write_all(chunk)
            })
        };
        match self {
            Self::Zstd => {
                let mut encoder = zstd::Encoder::new(Vec::new(), 1)?;
                feed(&mut encoder)?;
                encoder.finish()
            }
            Self::Gzip => {
                let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
                feed(&mut encoder)?;
                encoder.finish()
            }
        }
    }
}

/// Decompresses a request in instalments, so that each can be admitted before it takes memory.
pub(crate) struct Inflater {
    decoder: Box<dyn Read + Send>,
    output: Vec<u8>,
    encoding: Encoding,
    control: Control,
}

impl Inflater {
    pub(crate) fn new(encoding: Encoding, input: Bytes, control: &Control) -> Result<Self, Status> {
        let input = BufReader::new(UntilStopped { input, control: control.clone() });
        let decoder: Box<dyn Read + Send> = match encoding {
            Encoding::Gzip => Box::new(MultiGzDecoder::new(input)),
            Encoding::Zstd => {
                let mut decoder = zstd::Decoder::with_buffer(input)?;
                decoder.window_log_max(ZSTD_WINDOW_LOG)?;
                Box::new(decoder)
            }
        };
        Ok(Self { decoder, output: Vec::new(), encoding, control: control.clone() })
    }

    /// The memory that it takes to hold `len` bytes of output.
    pub(crate) fn memory(&self, len: u64) -> u64 {
        match self.encoding {
            Encoding::Gzip => len + DECODER_STATE / 8,
            Encoding::Zstd => len + DECODER_STATE + len.min(1 << ZSTD_WINDOW_LOG),
        }
    }

    /// Decompresses until the output has `len` bytes or the input ends, and says whether it ended.
    pub(crate) fn fill_to(&mut self, len: u64) -> Result<bool, Status> {
        let mut missing = len - self.output.len() as u64;
        self.output.reserve_exact(missing as usize);
        while missing > 0 {
            self.control.check()?;
            let step = missing.min(STEP);
            let read = (&mut self.decoder).take(step).read_to_end(&mut self.output);
            let name = self.encoding.name();
            let read =
                read.map_err(|e| malformed(format!("the request is not valid {name}: {e}")))?;
            if (read as u64) < step {
                return Ok(true);
            }
            missing -= step;
        }
        Ok(false)
    }

    pub(crate) fn into_output(mut self) -> Bytes {
        self.output.shrink_to_fit();
        self.output.into()
    }
}

/// Input can be long and yet give no output, so the input must be able to stop too.
struct UntilStopped {
    input: Bytes,
    control: Control,
}

impl Read for UntilStopped {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.control.check().map_err(io::Error::other)?;
        (&mut self.input).reader().read(buffer)
    }
}
