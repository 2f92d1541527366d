//! Sends spans to the OTLP collector that the standard variables name.

use std::{env, fs, time::Duration};

use opentelemetry::{KeyValue, trace::TracerProvider};
use opentelemetry_otlp::{SpanExporter, WithTonicConfig};
use opentelemetry_sdk::{
    Resource,
    trace::{SdkTracer, SdkTracerProvider},
};
use tonic::transport::{Certificate, ClientTlsConfig};
use tracing::warn;

use crate::server::error::ServeError;

const NAME: &str = env!("CARGO_PKG_NAME");
/// How long a collector that does not answer can hold up the exit.
const FLUSH_TIMEOUT: Duration = Duration::from_secs(2);

/// Sends spans to a collector in batches.
pub(super) struct Exporter(SdkTracerProvider);

impl Exporter {
    /// An exporter, if the standard variables name a collector or ask for `otlp`.
    pub(super) fn from_env() -> Result<Option<Self>, ServeError> {
        if variable("OTEL_SDK_DISABLED").is_some_and(|value| value.eq_ignore_ascii_case("true")) {
            return Ok(None);
        }
        let endpoint = otlp_variable("ENDPOINT");
        if !variable("OTEL_TRACES_EXPORTER").map_or(endpoint.is_some(), |list| lists_otlp(&list)) {
            return Ok(None);
        }
        if otlp_variable("PROTOCOL").is_some_and(|name| !name.eq_ignore_ascii_case("grpc")) {
            return Err(ServeError::setting("OTEL_EXPORTER_OTLP_PROTOCOL must be grpc"));
        }

        let mut exporter = SpanExporter::builder().with_tonic();
        if endpoint.is_some_and(|url| !url.to_ascii_lowercase().starts_with("http://")) {
            exporter = exporter.with_tls_config(collector_tls()?);
        }
        let exporter =
            exporter.build().map_err(|cause| ServeError::new("cannot export spans", cause))?;

        let mut resource = Resource::builder()
            .with_attribute(KeyValue::new("service.version", env!("CARGO_PKG_VERSION")));
        let attributes = variable("OTEL_RESOURCE_ATTRIBUTES").unwrap_or_default();
        if variable("OTEL_SERVICE_NAME").is_none() && !attributes.contains("service.name") {
            resource = resource.with_service_name(NAME);
        }
        let provider = SdkTracerProvider::builder().with_resource(resource.build());
        Ok(Some(Self(provider.with_batch_exporter(exporter).build())))
    }

    pub(super) fn tracer(&self) -> SdkTracer {
        self.0.tracer(NAME)
    }

    /// Sends the spans that are left.
    pub(super) async fn flush(self) {
        let flush = move || self.0.shutdown_with_timeout(FLUSH_TIMEOUT);
        if let Ok(Err(error)) = tokio::task::spawn_blocking(flush).await {
            warn!("cannot export the last spans: {error}");
        }
    }
}

/// Whether a list of exporters has the only one that there is. Warns of any others.
fn lists_otlp(list: &str) -> bool {
    let mut has_otlp = false;
    for name in list.split(',').map(str::trim) {
        match name.to_ascii_lowercase().as_str() {
            "otlp" => has_otlp = true,
            "none" | "" => {}
            _ => warn!("skipping {name:?} in OTEL_TRACES_EXPORTER: the only exporter is otlp"),
        }
    }
    has_otlp
}

fn collector_tls() -> Result<ClientTlsConfig, ServeError> {
    let Some(path) = otlp_variable("CERTIFICATE") else {
        return Ok(ClientTlsConfig::new().with_native_roots());
    };
    let failed = |cause| ServeError::new("cannot read OTEL_EXPORTER_OTLP_CERTIFICATE", cause);
    Ok(ClientTlsConfig::new()
        .ca_certificate(Certificate::from_pem(fs::read(path).map_err(failed)?)))
}

fn variable(name: &str) -> Option<String> {
    env::var(name).ok().map(|value| value.trim().to_owned()).filter(|value| !value.is_empty())
}

/// The setting for traces, or else the one for all signals.
fn otlp_variable(suffix: &str) -> Option<String> {
    variable(&format!("OTEL_EXPORTER_OTLP_TRACES_{suffix}"))
        .or_else(|| variable(&format!("OTEL_EXPORTER_OTLP_{suffix}")))
}
