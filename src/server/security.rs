//! Who may call: TLS, client certificates and bearer tokens, read again when their files change.

use std::{
    fs,
    path::{Path, PathBuf},
    sync::{Arc, Mutex},
    time::Duration,
};

use http::{HeaderMap, header::AUTHORIZATION};
use ring::digest::{Digest, SHA256, digest};
use subtle::{Choice, ConstantTimeEq};
use tokio_rustls::{
    TlsAcceptor,
    rustls::{
        RootCertStore, ServerConfig, crypto,
        pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject},
        server::WebPkiClientVerifier,
    },
};
use tonic::Status;
use tracing::{info, warn};

use super::{address::Address, error::ServeError, settings::Settings};
use crate::sync::lock;

const RELOAD_INTERVAL: Duration = Duration::from_secs(1);

/// The server's certificate and the tokens that it accepts, as their files last gave them.
pub(super) struct Credentials {
    tls: Option<FromFiles<TlsAcceptor>>,
    /// Digests, so that comparing takes the same time whatever a token's length.
    tokens: Option<FromFiles<Arc<[Digest]>>>,
}

impl Credentials {
    pub(super) fn load(settings: &Settings) -> Result<Self, ServeError> {
        let tls = [
            ("--tls-cert", &settings.tls_cert),
            ("--tls-key", &settings.tls_key),
            ("--tls-client-ca", &settings.tls_client_ca),
        ];
        Ok(Self {
            tls: FromFiles::load(&tls, parse_tls)?,
            tokens: FromFiles::load(&[("--token-file", &settings.token_file)], parse_tokens)?,
        })
    }

    pub(super) fn tls(&self) -> Option<TlsAcceptor> {
        self.tls.as_ref().map(FromFiles::get)
    }

    /// Passes a call that bears one of the tokens, or any call if there are none.
    pub(super) fn authenticate(&self, headers: &HeaderMap) -> Result<(), Status> {
        let Some(tokens) = &self.tokens else { return Ok(()) };
        let offered = headers
            .get(AUTHORIZATION)
            .and_then(|value| value.to_str().ok()?.split_once(' '))
            .filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"))
            .map(|(_, token)| digest(&SHA256, token.trim().as_bytes()))
            .ok_or_else(|| {
                Status::unauthenticated("this server needs `authorization: Bearer TOKEN`")
            })?;
        let matches = |any, token: &Digest| any | token.as_ref().ct_eq(offered.as_ref());
        match tokens.get().iter().fold(Choice::from(0), matches).into() {
            true => Ok(()),
            false => Err(Status::unauthenticated("this server does not accept that token")),
        }
    }

    /// Follows the files, so that tokens and certificates rotate without a restart.
    pub(super) async fn keep_fresh(self: Arc<Self>) {
        while self.tls.is_some() || self.tokens.is_some() {
            tokio::time::sleep(RELOAD_INTERVAL).await;
            let credentials = self.clone();
            let reload = move || {
                credentials.tls.iter().for_each(FromFiles::reload);
                credentials.tokens.iter().for_each(FromFiles::reload);
            };
            tokio::task::spawn_blocking(reload).await.ok();
        }
    }
}

/// What is unsafe about accepting calls on `address`, if anything.
pub(super) fn exposure(settings: &Settings, address: &Address) -> Option<String> {
    let Address::Tcp(socket) = address else { return None };
    if socket.ip().to_canonical().is_loopback() || settings.tls_client_ca.is_some() {
        return None;
    }
    match (&settings.token_file, &settings.tls_cert) {
        (None, _) => Some(format!(
            "anyone who can reach {address} may call; set --token-file or --tls-client-ca"
        )),
        (Some(_), None) => {
            Some(format!("tokens reach {address} in clear text; set --tls-cert and --tls-key"))
        }
        (Some(_), Some(_)) => None,
    }
}

/// A file that a flag names, and what it held when last read.
#[derive(Clone, PartialEq)]
struct File {
    flag: &'static str,
    path: PathBuf,
    contents: Result<Vec<u8>, String>,
}

impl File {
    fn read(flag: &'static str, path: &Path) -> Self {
        Self { flag, path: path.into(), contents: fs::read(path).map_err(|e| e.to_string()) }
    }

    fn contents(&self) -> Result<&[u8], ServeError> {
        self.contents.as_deref().map_err(|cause| self.fault(cause))
    }

    fn fault(&self, cause: impl ToString) -> ServeError {
        let message = format!("cannot use {} {}", self.flag, self.path.display());
        ServeError::new(message, cause.to_string())
    }

    fn certificates(&self) -> Result<Vec<CertificateDer<'static>>, ServeError> {
        match CertificateDer::pem_slice_iter(self.contents()?).collect::<Result<Vec<_>, _>>() {
            Ok(chain) if !chain.is_empty() => Ok(chain),
            _ => Err(self.fault("it holds no certificate in PEM")),
        }
    }
}

/// A value parsed from files. It outlives a change that spoils them.
struct FromFiles<T> {
    files: Mutex<Vec<File>>,
    value: Mutex<T>,
    parse: fn(&[File]) -> Result<T, ServeError>,
}

impl<T: Clone> FromFiles<T> {
    /// `None` if none of the flags is set.
    fn load(
        flags: &[(&'static str, &Option<PathBuf>)],
        parse: fn(&[File]) -> Result<T, ServeError>,
    ) -> Result<Option<Self>, ServeError> {
        let read = |&(flag, path): &(_, &Option<PathBuf>)| Some(File::read(flag, path.as_ref()?));
        let files: Vec<_> = flags.iter().filter_map(read).collect();
        if files.is_empty() {
            return Ok(None);
        }
        Ok(Some(Self { value: Mutex::new(parse(&files)?), files: Mutex::new(files), parse }))
    }

    fn get(&self) -> T {
        lock(&self.value).clone()
    }

    fn reload(&self) {
        let mut files = lock(&self.files);
        let fresh: Vec<_> = files.iter().map(|file| File::read(file.flag, &file.path)).collect();
        if fresh == *files {
            return;
        }
        *files = fresh;
        match (self.parse)(&files) {
            Ok(value) => {
                *lock(&self.value) = value;
                info!("reloaded {}", files[0].flag);
            }
            Err(error) => warn!("{}; its last good contents stay in force", error.in_full()),
        }
    }
}

/// Takes the certificate chain, its key and perhaps the clients' authorities, in that order.
fn parse_tls(files: &[File]) -> Result<TlsAcceptor, ServeError> {
    let (chain, key) = (&files[0], &files[1]);
    #[allow(deprecated, reason = "ring lacks post-quantum key exchange, but is the one tonic uses")]
    let provider = Arc::new(crypto::ring::default_provider());
    let verifier = match files.get(2) {
        None => WebPkiClientVerifier::no_client_auth(),
        Some(authorities) => {
            let mut roots = RootCertStore::empty();
            for certificate in authorities.certificates()? {
                roots.add(certificate).map_err(|cause| authorities.fault(cause))?;
            }
            WebPkiClientVerifier::builder_with_provider(roots.into(), provider.clone())
                .build()
                .map_err(|cause| authorities.fault(cause))?
        }
    };
    let certificates = chain.certificates()?;
    let secret = PrivateKeyDer::from_pem_slice(key.contents()?)
        .map_err(|_| key.fault("it holds no unencrypted private key in PEM"))?;
    let mut config = ServerConfig::builder_with_provider(provider)
        .with_safe_default_protocol_versions()
        .and_then(|tls| {
            tls.with_client_cert_verifier(verifier).with_single_cert(certificates, secret)
        })
        .map_err(|cause| key.fault(format!("it does not go with --tls-cert: {cause}")))?;
    // HTTP/1.1 gets no further than a refusal, but one that a person can read.
    config.alpn_protocols = vec![b"h2".to_vec(), b"http/1.1".to_vec()];
    Ok(Arc::new(config).into())
}

fn parse_tokens(files: &[File]) -> Result<Arc<[Digest]>, ServeError> {
    let file = &files[0];
    let (contents, mut tokens) = (file.contents()?, Vec::new());
    let contents = contents.strip_prefix("\u{feff}".as_bytes()).unwrap_or(contents);
    for (line, number) in contents.split(|&byte| byte == b'\n').zip(1..) {
        let token = line.trim_ascii();
        if token.is_empty() || token.starts_with(b"#") {
            continue;
        }
        if !token.iter().all(u8::is_ascii_graphic) {
            return Err(file.fault(format!("line {number} must be printable ASCII with no spaces")));
        }
        tokens.push(digest(&SHA256, token));
    }
    if tokens.is_empty() { Err(file.fault("it holds no token")) } else { Ok(tokens.into()) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_unguarded_address_beyond_loopback_draws_a_warning() {
        let warning = |settings: &Settings, address: &str| {
            exposure(settings, &address.parse().unwrap()).unwrap_or_default()
        };
        let mut settings = Settings::default();
        for local in ["127.0.0.1:1", "[::1]:1", "[::ffff:127.0.0.1]:1", "unix:socket"] {
            assert_eq!(warning(&settings, local), "");
        }
        assert!(warning(&settings, "0.0.0.0:1").starts_with("anyone who can reach 0.0.0.0:1"));

        settings.token_file = Some("tokens".into());
        assert!(warning(&settings, "[::]:1").contains("clear text"));
        settings.tls_cert = Some("cert".into());
        assert_eq!(warning(&settings, "[::]:1"), "");

        settings.token_file = None;
        assert!(warning(&settings, "[::]:1").starts_with("anyone"));
        settings.tls_client_ca = Some("authority".into());
        assert_eq!(warning(&settings, "[::]:1"), "");
    }
}
