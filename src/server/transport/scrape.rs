//! The HTTP endpoint that Prometheus scrapes.

use std::{convert::Infallible, sync::Arc, time::Duration};

use http::{HeaderValue, Response, StatusCode, header::CONTENT_TYPE};
use hyper::{server::conn::http1, service::service_fn};
use hyper_util::rt::TokioIo;
use tokio::{net::TcpListener, task::JoinSet, time::timeout};

use super::listener::pause_after;
use crate::server::supervise::Service;

const OPEN_METRICS: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";
const MAX_SCRAPES: usize = 32;
const SCRAPE_TIMEOUT: Duration = Duration::from_secs(5);

/// Answers one request on each connection, until this future is dropped.
pub(crate) async fn serve(listener: TcpListener, service: Arc<Service>) {
    let mut scrapes = JoinSet::new();
    loop {
        if scrapes.len() >= MAX_SCRAPES {
            scrapes.join_next().await;
        }
        let stream = match listener.accept().await {
            Ok((stream, _)) => TokioIo::new(stream),
            Err(error) => {
                pause_after(error).await;
                continue;
            }
        };
        let service = service.clone();
        let answer = service_fn(move |request| {
            std::future::ready(Ok::<_, Infallible>(page(&service, request.uri().path())))
        });
        let scrape = http1::Builder::new().keep_alive(false).serve_connection(stream, answer);
        scrapes.spawn(timeout(SCRAPE_TIMEOUT, scrape));
    }
}

fn page(service: &Service, path: &str) -> Response<String> {
    let Service { metrics, resources, solver_calls, .. } = service;
    let render = || metrics.render(&resources.budget, resources.queue.calls(), solver_calls.len());
    let (status, kind, text) = match (path == "/metrics").then(render) {
        Some(Ok(text)) => (StatusCode::OK, OPEN_METRICS, text),
        Some(Err(error)) => (StatusCode::INTERNAL_SERVER_ERROR, "text/plain", error.to_string()),
        None => (StatusCode::NOT_FOUND, "text/plain", "The metrics are at /metrics.\n".to_owned()),
    };
    let mut response = Response::new(text);
    *response.status_mut() = status;
    response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static(kind));
    response
}
