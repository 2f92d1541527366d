//! One call of the service, and its retries.

use anyhow::anyhow;
use tonic::{
    Code, Request, Response, Status,
    metadata::{AsciiMetadataValue, MetadataMap},
    transport::Channel,
};

use super::retries::Retries;
use crate::{
    api::v1::solver_service_client::SolverServiceClient,
    cli::failure::{Exit, Failure},
};

/// The first release that refuses the fields it does not know. Those before would ignore them.
const OLDEST_RELEASE: [u32; 2] = [0, 3];

pub(in crate::cli) type Client = SolverServiceClient<Channel>;

/// The service, on a channel that connects again when it has to.
pub(in crate::cli) struct Service {
    pub(super) client: Client,
    pub(super) token: Option<AsciiMetadataValue>,
    /// `None` in this process.
    pub(super) address: Option<String>,
}

impl Service {
    /// Sends the `message` by `method` until it is answered or refused, or the `retries` run out.
    pub(super) async fn call<M, R>(
        &self,
        message: impl Fn() -> M,
        method: impl AsyncFn(&mut Client, Request<M>) -> Result<Response<R>, Status>,
        retries: &mut Retries,
    ) -> Result<R, Failure> {
        loop {
            let mut request = Request::new(message());
            if let Some(token) = &self.token {
                request.metadata_mut().insert("authorization", token.clone());
            }
            match method(&mut self.client.clone(), request).await {
                Ok(answer) => {
                    return check_release(answer.metadata()).map(|()| answer.into_inner());
                }
                // Without the fields that an old server ignores, the request may look wrong to it.
                Err(refusal) if refusal.code() == Code::InvalidArgument => {
                    return check_release(refusal.metadata()).and(Err(refusal.into()));
                }
                Err(failure) => retries.wait(failure).await.map_err(|last| self.failure(last))?,
            }
        }
    }

    fn failure(&self, status: Status) -> Failure {
        let address =
            self.address.as_ref().filter(|_| std::error::Error::source(&status).is_some());
        let Failure { exit, error } = status.into();
        match address {
            Some(address) => exit.because(error.context(format!("cannot reach {address}"))),
            None => exit.because(error),
        }
    }
}

fn check_release(headers: &MetadataMap) -> Result<(), Failure> {
    let release = headers.get("gridsolve-version").and_then(|release| release.to_str().ok());
    let release = release.unwrap_or("0.1");
    if release.split('.').map(|number| number.parse().unwrap_or(0)).ge(OLDEST_RELEASE) {
        return Ok(());
    }
    let error = anyhow!("the server is gridsolve {release}, and this command needs 0.3 or later");
    Err(Exit::Unreachable.because(error))
}
