//! prost's codec, with large messages decoded off the reactor and bad ones blamed on the caller.

use std::marker::PhantomData;

use bytes::Buf;
use prost::Message;
use tokio::{
    runtime::{Handle, RuntimeFlavor},
    task::block_in_place,
};
use tonic::{
    Status,
    codec::{self, BufferSettings, DecodeBuf, EncodeBuf},
};

use super::status::undecodable;

/// From this many bytes, decoding or encoding could keep other calls waiting for a millisecond.
pub(crate) const HEAVY_BYTES: u64 = 256 << 10;

/// Encodes `T` and decodes `U`. `build.rs` names it for the server's stub.
#[derive(Default)]
pub(crate) struct Codec<T, U>(PhantomData<(T, U)>);

impl<T: Message + 'static, U: Message + Default + 'static> codec::Codec for Codec<T, U> {
    type Encode = T;
    type Decode = U;
    type Encoder = Encoder<T>;
    type Decoder = Decoder<U>;

    fn encoder(&mut self) -> Self::Encoder {
        Encoder(PhantomData)
    }

    fn decoder(&mut self) -> Self::Decoder {
        Decoder(PhantomData)
    }
}

pub(crate) struct Encoder<T>(PhantomData<T>);

impl<T: Message> codec::Encoder for Encoder<T> {
    type Item = T;
    type Error = Status;

    /// A buffer that grew as it went would take up to three times what has been reserved.
    fn encode(&mut self, message: T, bytes: &mut EncodeBuf<'_>) -> Result<(), Status> {
        bytes.reserve(message.encoded_len());
        message.encode_raw(bytes);
        Ok(())
    }
}

pub(crate) struct Decoder<U>(PhantomData<U>);

impl<U: Message + Default> codec::Decoder for Decoder<U> {
    type Item = U;
    type Error = Status;

    fn decode(&mut self, bytes: &mut DecodeBuf<'_>) -> Result<Option<U>, Status> {
        let is_heavy = bytes.remaining() as u64 >= HEAVY_BYTES;
        let bytes = bytes.copy_to_bytes(bytes.remaining());
        off_reactor_if(is_heavy, || U::decode(bytes)).map(Some).map_err(undecodable)
    }

    /// No buffer, so that tonic adopts the [`Message`](super::Message)'s.
    fn buffer_settings(&self) -> BufferSettings {
        BufferSettings::new(0, 0)
    }
}

/// Runs `work` inside a poll. If it is heavy, this thread's other tasks move to another first.
pub(crate) fn off_reactor_if<T>(is_heavy: bool, work: impl FnOnce() -> T) -> T {
    let can_move = || Handle::current().runtime_flavor() == RuntimeFlavor::MultiThread;
    if is_heavy && can_move() { block_in_place(work) } else { work() }
}

#[cfg(test)]
mod tests {
    use std::{sync::mpsc, time::Duration};

    use super::*;

    #[tokio::test(flavor = "multi_thread", worker_threads = 1)]
    async fn other_tasks_run_during_heavy_work() {
        let heavy = tokio::spawn(async {
            let (sender, receiver) = mpsc::channel();
            tokio::spawn(async move { sender.send(()) });
            off_reactor_if(true, || receiver.recv_timeout(Duration::from_secs(60)))
        });
        assert_eq!(heavy.await.unwrap(), Ok(()));
    }
}
