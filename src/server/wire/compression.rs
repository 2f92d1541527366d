//! Decompresses gzip and zstd requests in instalments.
//!
//! tonic would do it in one go on the reactor, where it can be neither paid for nor stopped.

use std::io::{self, BufReader, Read};

use flate2::bufread::MultiGzDecoder;
use http::{HeaderMap, HeaderName};
use tonic::Status;

use super::message::Message;
use super::status::malformed;
use crate::solver::Control;

/// 8 MiB, as RFC 9659 sets for HTTP. Levels up to 19 stay within it.
const ZSTD_WINDOW_LOG: u32 = 23;
/// How much is decompressed between looks at the [`Control`].
const STEP: u64 = 1 << 20;
/// Output up to this length is moved as it grows. Longer output is moved once more, to where it has
/// room for the longest, since each move holds two copies for a moment.
const MOVABLE: u64 = 64 << 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Encoding {
    Gzip,
    Zstd,
}

impl Encoding {
    pub(crate) const HEADER: HeaderName = HeaderName::from_static("grpc-encoding");

    /// Removes `grpc-encoding`, which says how the request is compressed if its prefix says so.
    pub(crate) fn take_from(headers: &mut HeaderMap) -> Result<Option<Self>, Status> {
        match headers.remove(Self::HEADER).as_ref().map(|name| name.as_bytes()) {
            None | Some(b"identity") => Ok(None),
            Some(b"gzip") => Ok(Some(Self::Gzip)),
            Some(b"zstd") => Ok(Some(Self::Zstd)),
            Some(_) => Err(Status::unimplemented("grpc-encoding must be gzip or zstd")),
        }
    }

    /// The tables, buffers and window that it takes to put out `len` bytes.
    pub(crate) fn decoder_memory(self, len: u64) -> u64 {
        match self {
            Self::Gzip => 64 << 10,
            Self::Zstd => (256 << 10) + len.min(1 << ZSTD_WINDOW_LOG),
        }
    }

    fn name(self) -> &'static str {
        match self {
            Self::Gzip => "gzip",
            Self::Zstd => "zstd",
        }
    }
}

pub(crate) struct Inflater {
    decoder: Box<dyn Read + Send>,
    output: Message,
    /// How long `output` can grow where it lies.
    room: u64,
    /// The longest output that will be asked for.
    most: u64,
    encoding: Encoding,
    control: Control,
}

impl Inflater {
    pub(crate) fn new(
        encoding: Encoding,
        input: Message,
        most: u64,
        control: &Control,
    ) -> Result<Self, Status> {
        let input = BufReader::new(UntilStopped { input, read: 0, control: control.clone() });
        let decoder: Box<dyn Read + Send> = match encoding {
            Encoding::Gzip => Box::new(MultiGzDecoder::new(input)),
            Encoding::Zstd => {
                let mut decoder = zstd::Decoder::with_buffer(input)?;
                decoder.window_log_max(ZSTD_WINDOW_LOG)?;
                Box::new(decoder)
            }
        };
        let (output, control) = (Message::with_room(0)?, control.clone());
        Ok(Self { decoder, output, room: 0, most, encoding, control })
    }

    /// Decompresses until the output has `len` bytes or the input ends, and says whether it ended.
    pub(crate) fn fill_to(&mut self, len: u64) -> Result<bool, Status> {
        if len > self.room {
            self.room = if len <= MOVABLE { len } else { self.most.max(len) };
            let old = std::mem::replace(&mut self.output, Message::with_room(self.room)?);
            self.output.append(old.bytes());
        }
        while self.output.len() < len {
            self.control.check()?;
            let step = STEP.min(len - self.output.len());
            let read =
                self.output.append_from((&mut self.decoder).take(step)).map_err(|error| {
                    malformed(format!("the request is not valid {}: {error}", self.encoding.name()))
                })?;
            if read < step {
                return Ok(true);
            }
        }
        Ok(false)
    }

    pub(crate) fn into_output(self) -> Message {
        self.output
    }
}

/// Input can be long and yet give no output, so the input must be able to stop too.
struct UntilStopped {
    input: Message,
    read: usize,
    control: Control,
}

impl Read for UntilStopped {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.control.check().map_err(io::Error::other)?;
        let count = (&self.input.bytes()[self.read..]).read(buffer)?;
        self.read += count;
        Ok(count)
    }
}
