//! TLS, client certificates and tokens.

use std::fs;

use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, IsCa, KeyPair};
use tempfile::TempDir;
use tokio::io::AsyncReadExt;
use tonic::{
    Code, Status,
    transport::{Certificate, ClientTlsConfig, Endpoint, Identity},
};
use tonic_health::pb::health_check_response::ServingStatus;

use crate::support::{problems::*, *};

struct Authority(CertifiedIssuer<'static, KeyPair>);

impl Authority {
    fn new(name: &str) -> Self {
        let mut params = CertificateParams::default();
        params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        params.distinguished_name.push(rcgen::DnType::CommonName, name);
        Self(CertifiedIssuer::self_signed(params, KeyPair::generate().unwrap()).unwrap())
    }

    /// A certificate for localhost and its key, in PEM.
    fn issue(&self) -> (String, String) {
        let key = KeyPair::generate().unwrap();
        let params = CertificateParams::new(["localhost".to_owned()]).unwrap();
        (params.signed_by(&key, &self.0).unwrap().pem(), key.serialize_pem())
    }

    fn server_flags(&self, files: &Files) -> String {
        let (cert, key) = self.issue();
        format!("{} {}", files.flag("tls-cert", &cert), files.flag("tls-key", &key))
    }

    fn trusted(&self) -> ClientTlsConfig {
        let authority = Certificate::from_pem(self.0.pem());
        ClientTlsConfig::new().ca_certificate(authority).domain_name("localhost")
    }

    fn identity(&self) -> Identity {
        let (cert, key) = self.issue();
        Identity::from_pem(cert, key)
    }
}

struct Files(TempDir);

impl Files {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// Writes the file for a flag, and returns the flag.
    fn flag(&self, name: &str, contents: &str) -> String {
        let (draft, path) = (self.0.path().join("draft"), self.0.path().join(name));
        fs::write(&draft, contents).unwrap();
        fs::rename(draft, &path).unwrap();
        format!("--{name} {}", path.display())
    }
}

async fn play_over_tls(server: &Process, tls: ClientTlsConfig) -> Result<i64, Status> {
    let endpoint = Endpoint::from_shared(format!("https://{}", server.address)).unwrap();
    play(&Client::new(endpoint.tls_config(tls).unwrap().connect_lazy()), example_game()).await
}

async fn play_as(raw: &Raw, authorization: &str) -> Status {
    raw.call(GAME, &[("authorization", authorization)], framed(&example_game()))
        .await
        .status()
        .await
}

#[tokio::test]
async fn a_tls_server_answers_over_tls_alone_and_follows_its_certificate() {
    let (files, old, new) = (Files::new(), Authority::new("old"), Authority::new("new"));
    let server = Process::start(&old.server_flags(&files)).await;
    assert_eq!(play_over_tls(&server, old.trusted()).await.unwrap(), 4);
    assert!(play_over_tls(&server, new.trusted()).await.is_err());
    assert!(play(&Client::new(server.endpoint().connect_lazy()), example_game()).await.is_err());

    new.server_flags(&files);
    eventually("the new certificate", async || play_over_tls(&server, new.trusted()).await.ok())
        .await;
}

#[tokio::test]
async fn mutual_tls_admits_only_certificates_from_the_named_authority() {
    let (files, ours, clients) = (Files::new(), Authority::new("ours"), Authority::new("clients"));
    let client_ca = files.flag("tls-client-ca", &clients.0.pem());
    let server = Process::start(&format!("{} {client_ca}", ours.server_flags(&files))).await;
    assert_eq!(
        play_over_tls(&server, ours.trusted().identity(clients.identity())).await.unwrap(),
        4
    );
    assert!(play_over_tls(&server, ours.trusted().identity(ours.identity())).await.is_err());
    assert!(play_over_tls(&server, ours.trusted()).await.is_err());
}

#[tokio::test]
async fn a_tls_handshake_times_out() {
    let files = Files::new();
    let flags = Authority::new("ours").server_flags(&files);
    let server = Process::start(&format!("{flags} --handshake-timeout 200ms")).await;
    assert_eq!(soon(server.socket().await.read(&mut [0])).await.unwrap(), 0);
}

#[tokio::test]
async fn any_listed_token_passes_and_none_is_logged() {
    let files = Files::new();
    let tokens = files.flag("token-file", "\u{feff}# two teams\r\nsecret-one\r\n\n  secret-two");
    let mut server = Process::start(&format!("{tokens} --log-level trace")).await;
    let raw = server.raw().await;
    for good in ["Bearer secret-one", "bearer secret-two"] {
        assert_eq!(play_as(&raw, good).await.code(), Code::Ok);
    }
    for bad in
        ["Bearer secret-on", "Bearer secret-one1", "Basic secret-one", "secret-one", "Bearer "]
    {
        assert_eq!(play_as(&raw, bad).await.code(), Code::Unauthenticated, "{bad}");
    }
    server.signal("TERM");
    server.exit_status().await;
    server.logged(&["stopped"]).await;
    assert!(!server.log().concat().contains("secret"));
}

#[tokio::test]
async fn a_token_is_needed_before_the_body_is_read_and_by_all_but_health() {
    let files = Files::new();
    let server = Process::start(&files.flag("token-file", "secret")).await;
    let raw = server.raw().await;
    let reflection = "/grpc.reflection.v1.ServerReflection/ServerReflectionInfo";
    for path in [GAME, COVERAGE, reflection, "/grpc.health.v1.Health/Check/../Other"] {
        let status = raw.begin(path, &[], vec![]).await.status().await;
        assert_status(&status, Code::Unauthenticated, &["Bearer"]);
    }
    assert_eq!(health(server.channel().await, "").await.unwrap(), ServingStatus::Serving);
}

#[tokio::test]
async fn tokens_rotate_without_a_restart_and_a_file_that_can_be_read_is_the_truth() {
    let files = Files::new();
    let server = Process::start(&files.flag("token-file", "# none yet")).await;
    let raw = server.raw().await;
    let admitted = async || {
        let old = play_as(&raw, "Bearer old").await.code() == Code::Ok;
        [old, play_as(&raw, "Bearer new").await.code() == Code::Ok]
    };
    assert_eq!(admitted().await, [false, false]);
    for (contents, expected) in [
        ("old", [true, false]),
        ("secret with spaces\nnew", [false, true]),
        ("# new", [false, false]),
        ("old\nnew", [true, true]),
    ] {
        files.flag("token-file", contents);
        eventually(contents, async || (admitted().await == expected).then_some(())).await;
    }
    server.logged(&["WARN", "line 1 is skipped"]).await;
    server.logged(&["WARN", "nobody is admitted"]).await;
    assert!(!server.log().concat().contains("secret"));

    fs::remove_file(files.0.path().join("token-file")).unwrap();
    server.logged(&["WARN", "stay in force"]).await;
    assert_eq!(admitted().await, [true, true]);
}

#[tokio::test]
async fn a_withdrawn_authority_admits_nobody_even_while_the_key_is_spoilt() {
    let (files, ours, clients) = (Files::new(), Authority::new("ours"), Authority::new("clients"));
    let client_ca = files.flag("tls-client-ca", &clients.0.pem());
    let server = Process::start(&format!("{} {client_ca}", ours.server_flags(&files))).await;
    let is_admitted =
        async || play_over_tls(&server, ours.trusted().identity(clients.identity())).await.is_ok();
    files.flag("tls-key", "");
    for contents in ["# withdrawn".into(), clients.0.pem()] {
        files.flag("tls-client-ca", &contents);
        let is_listed = contents.contains("BEGIN");
        eventually(&contents, async || (is_admitted().await == is_listed).then_some(())).await;
    }
}

#[test]
fn an_open_door_beyond_loopback_stops_the_start_with_exit_code_2() {
    // The files are missing, so that this could bind nothing even if it were let through.
    for (flags, named) in [
        ("--tls-cert none --tls-key none", "--allow-unauthenticated"),
        ("--token-file none", "--allow-plaintext-tokens"),
    ] {
        let mut command = serve_command(&format!("--listen 0.0.0.0:0 {flags}"));
        assert!(refusal(&mut command).contains(named));
        assert_eq!(command.output().unwrap().status.code(), Some(2));
    }
}

#[test]
fn an_unusable_file_stops_the_start_and_is_named() {
    let (files, authority) = (Files::new(), Authority::new("ours"));
    let ((cert, key), (_, other_key)) = (authority.issue(), authority.issue());
    for (contents, words) in [
        (&[("tls-cert", "secret"), ("tls-key", &key)][..], "no certificate"),
        (&[("tls-cert", &cert), ("tls-key", "secret")], "no unencrypted private key"),
        (&[("tls-cert", &cert), ("tls-key", &other_key)], "does not go with --tls-cert"),
        (&[("tls-cert", &cert), ("tls-key", &key), ("tls-client-ca", "")], "--tls-client-ca"),
    ] {
        let flags: Vec<_> = contents.iter().map(|(name, text)| files.flag(name, text)).collect();
        let error = refusal(&mut serve_command(&flags.join(" ")));
        assert!(error.contains(words) && !error.contains("secret"), "{error}");
    }
}
