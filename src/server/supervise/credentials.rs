//! Who may call: TLS, client certificates and bearer tokens, read again when their files change.

use std::{
    fs,
    path::{Path, PathBuf},
    sync::{Arc, LazyLock, Mutex},
    time::Duration,
};

use http::{HeaderMap, header::AUTHORIZATION};
use ring::digest::{Digest, SHA256, digest};
use subtle::{Choice, ConstantTimeEq};
use tokio_rustls::{
    TlsAcceptor,
    rustls::{
        RootCertStore, ServerConfig,
        crypto::{self, CryptoProvider},
        pki_types::{CertificateDer, Der, PrivateKeyDer, TrustAnchor, pem::PemObject},
        server::{NoServerSessionStorage, WebPkiClientVerifier, danger::ClientCertVerifier},
        sign::{CertifiedKey, SingleCertAndKey},
    },
};
use tonic::Status;
use tracing::{info, warn};

use crate::server::{error::ServeError, settings::Settings};
use crate::sync::lock;

const RELOAD_INTERVAL: Duration = Duration::from_secs(1);
const MAX_AUTHORITIES: usize = 10_000;

#[allow(deprecated, reason = "ring lacks post-quantum key exchange, but is the one tonic uses")]
static PROVIDER: LazyLock<Arc<CryptoProvider>> =
    LazyLock::new(|| crypto::ring::default_provider().into());

/// The server's certificate and the tokens that it accepts, as their files last gave them.
pub(crate) struct Credentials {
    identity: Option<FromFiles<Arc<SingleCertAndKey>>>,
    authorities: Option<FromFiles<Arc<dyn ClientCertVerifier>>>,
    /// Digests, so that comparing takes the same time whatever a token's length.
    tokens: Option<FromFiles<Arc<[Digest]>>>,
}

impl Credentials {
    pub(crate) fn load(settings: &Settings) -> Result<Self, ServeError> {
        let identity = [("--tls-cert", &settings.tls_cert), ("--tls-key", &settings.tls_key)];
        let authorities = [("--tls-client-ca", &settings.tls_client_ca)];
        // Authorities that are withdrawn admit nobody, but a file that starts with none is a mistake.
        if let Some(path) = &settings.tls_client_ca {
            File::read(authorities[0].0, path).certificates()?;
        }
        Ok(Self {
            identity: FromFiles::load(&identity, parse_identity)?,
            authorities: FromFiles::load(&authorities, parse_authorities)?,
            tokens: FromFiles::load(&[("--token-file", &settings.token_file)], parse_tokens)?,
        })
    }

    /// For one connection, so that no session outlives the authority that admitted it.
    pub(crate) fn tls(&self) -> Option<TlsAcceptor> {
        let identity = self.identity.as_ref()?.get();
        let clients = self.authorities.as_ref().map(FromFiles::get);
        let mut config = ServerConfig::builder_with_provider(PROVIDER.clone())
            .with_safe_default_protocol_versions()
            .expect("ring has both versions")
            .with_client_cert_verifier(clients.unwrap_or_else(WebPkiClientVerifier::no_client_auth))
            .with_cert_resolver(identity);
        config.session_storage = Arc::new(NoServerSessionStorage {});
        config.alpn_protocols = vec![b"h2".to_vec(), b"http/1.1".to_vec()];
        Some(Arc::new(config).into())
    }

    /// Passes a call that bears one of the tokens, or any call if there are none.
    pub(crate) fn authenticate(&self, headers: &HeaderMap) -> Result<(), Status> {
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
    pub(crate) async fn keep_fresh(self: Arc<Self>) {
        while self.identity.is_some() || self.tokens.is_some() {
            tokio::time::sleep(RELOAD_INTERVAL).await;
            let credentials = self.clone();
            let reload = move || {
                credentials.identity.iter().for_each(FromFiles::reload);
                credentials.authorities.iter().for_each(FromFiles::reload);
                credentials.tokens.iter().for_each(FromFiles::reload);
            };
            tokio::task::spawn_blocking(reload).await.ok();
        }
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

    /// Logs a fault that narrows who may call, and so must not keep the old contents in force.
    fn warn(&self, fault: &str) {
        warn!("{} {}: {fault}", self.flag, self.path.display());
    }

    fn certificates(&self) -> Result<Vec<CertificateDer<'static>>, ServeError> {
        match CertificateDer::pem_slice_iter(self.contents()?).collect::<Result<Vec<_>, _>>() {
            Ok(chain) if !chain.is_empty() => Ok(chain),
            _ => Err(self.fault("it holds no certificate in PEM")),
        }
    }
}

/// A value parsed from files. It outlives a change that leaves them unreadable or unusable.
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

/// Takes the certificate chain and then its key.
fn parse_identity(files: &[File]) -> Result<Arc<SingleCertAndKey>, ServeError> {
    let (certificates, key) = (files[0].certificates()?, &files[1]);
    let secret = PrivateKeyDer::from_pem_slice(key.contents()?)
        .map_err(|_| key.fault("it holds no unencrypted private key in PEM"))?;
    let identity = CertifiedKey::from_der(certificates, secret, &PROVIDER)
        .map_err(|cause| key.fault(format!("it does not go with --tls-cert: {cause}")))?;
    Ok(Arc::new(identity.into()))
}

/// A file that can be read is the truth: only its sound certificates count.
fn parse_authorities(files: &[File]) -> Result<Arc<dyn ClientCertVerifier>, ServeError> {
    let (file, mut roots) = (&files[0], RootCertStore::empty());
    let listed: Vec<_> =
        CertificateDer::pem_slice_iter(file.contents()?).take(MAX_AUTHORITIES).collect();
    let count = listed.len();
    if roots.add_parsable_certificates(listed.into_iter().flatten()).0 < count {
        file.warn("a certificate is damaged, and is skipped");
    }
    if roots.is_empty() {
        file.warn("it holds no certificate, so nobody is admitted");
        // rustls wants one, and nothing chains to this empty name and key.
        let [subject, subject_public_key_info] = [(); 2].map(|()| Der::from_slice(&[]));
        roots.roots.push(TrustAnchor { subject, subject_public_key_info, name_constraints: None });
    }
    let verifier = WebPkiClientVerifier::builder_with_provider(roots.into(), PROVIDER.clone());
    verifier.build().map_err(|cause| file.fault(cause))
}

/// A file that can be read is the truth: only its sound lines count.
fn parse_tokens(files: &[File]) -> Result<Arc<[Digest]>, ServeError> {
    let file = &files[0];
    let (contents, mut tokens) = (file.contents()?, Vec::new());
    let contents = contents.strip_prefix("\u{feff}".as_bytes()).unwrap_or(contents);
    for (line, number) in contents.split(|&byte| byte == b'\n').zip(1..) {
        let token = line.trim_ascii();
        if token.is_empty() || token.starts_with(b"#") {
            continue;
        }
        if token.iter().all(u8::is_ascii_graphic) {
            tokens.push(digest(&SHA256, token));
        } else {
            file.warn(&format!(
                "line {number} is skipped: a token is printable ASCII with no spaces"
            ));
        }
    }
    if tokens.is_empty() {
        file.warn("it holds no token, so nobody is admitted");
    }
    Ok(tokens.into())
}
