//! TLS that takes the certificates that kubectl takes, where rustls alone would not.

use std::sync::Arc;

use base64::{Engine, prelude::BASE64_STANDARD};
use hyper_rustls::{FixedServerNameResolver, HttpsConnector, HttpsConnectorBuilder};
use kube::{client::ConfigExt, config::AuthInfo};
use rustls::{
    CertificateError, DigitallySignedStruct, RootCertStore, SignatureScheme,
    client::{
        WebPkiServerVerifier,
        danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier},
        verify_server_name,
    },
    crypto::CryptoProvider,
    pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime, pem::PemObject},
    server::ParsedCertificate,
    sign::{CertifiedKey, SingleCertAndKey},
};
use secrecy::ExposeSecret;
use tower::BoxError;
use x509_parser::parse_x509_certificate;

pub fn connector<T>(config: &kube::Config, tcp: T) -> kube::Result<HttpsConnector<T>> {
    let mut rest = config.clone();
    let identity = take_identity(&mut rest.auth_info).map_err(kube::Error::Service)?;
    let mut tls = rest.rustls_client_config()?;
    if let Some(identity) = identity {
        tls.client_auth_cert_resolver = Arc::new(SingleCertAndKey::from(identity));
    }
    if let Some(trusted) = &config.root_cert
        && !config.accept_invalid_certs
        && config.root_cert_file.is_none()
    {
        let verifier =
            Verifier::new(trusted, tls.crypto_provider().clone()).map_err(kube::Error::Service)?;
        tls.dangerous().set_certificate_verifier(Arc::new(verifier));
    }
    let mut builder = HttpsConnectorBuilder::new()
        .with_tls_config(tls)
        .https_or_http();
    if let Some(name) = config.tls_server_name.clone() {
        let name =
            ServerName::try_from(name).map_err(|error| kube::Error::Service(error.into()))?;
        builder = builder.with_server_name_resolver(FixedServerNameResolver::new(name));
    }
    Ok(builder.enable_http1().wrap_connector(tcp))
}

/// The user's certificate is the server's to judge, whatever its X.509 version.
fn take_identity(user: &mut AuthInfo) -> Result<Option<CertifiedKey>, BoxError> {
    if user.exec.is_some() {
        return Ok(None);
    }
    let key_data = user
        .client_key_data
        .take()
        .map(|it| it.expose_secret().to_owned());
    let chain = read_pem(
        user.client_certificate_data.take(),
        user.client_certificate.take(),
    )?;
    let (chain, key) = match (chain, read_pem(key_data, user.client_key.take())?) {
        (None, None) => return Ok(None),
        pair => pair
            .0
            .zip(pair.1)
            .ok_or("it has only one of a client certificate and its key")?,
    };
    // The parser's messages would quote the key.
    let chain: Result<Vec<_>, _> = CertificateDer::pem_slice_iter(&chain).collect();
    let chain = chain
        .ok()
        .filter(|it| !it.is_empty())
        .ok_or("its client certificate is not PEM")?;
    let key = PrivateKeyDer::from_pem_slice(&key).map_err(|_| "its client key is not PEM")?;
    let key = rustls::crypto::ring::sign::any_supported_type(&key)?;
    let (_, leaf) = parse_x509_certificate(&chain[0])?;
    if key
        .public_key()
        .is_some_and(|public| *public != *leaf.public_key().raw)
    {
        return Err("its client key is not that of its client certificate".into());
    }
    Ok(Some(CertifiedKey::new(chain, key)))
}

fn read_pem(data: Option<String>, file: Option<String>) -> Result<Option<Vec<u8>>, BoxError> {
    Ok(match (data, file) {
        (Some(data), _) => Some(
            BASE64_STANDARD
                .decode(data.trim())
                .map_err(|_| "its client certificate or key is not base64")?,
        ),
        (None, Some(file)) => {
            Some(std::fs::read(&file).map_err(|error| format!("{file}: {error}"))?)
        }
        (None, None) => None,
    })
}

/// As in Go, a trusted certificate may also be the server's own, and then needs no issuer.
#[derive(Debug)]
struct Verifier {
    trusted: Vec<Vec<u8>>,
    by_issuer: Arc<WebPkiServerVerifier>,
}

impl Verifier {
    fn new(trusted: &[Vec<u8>], provider: Arc<CryptoProvider>) -> Result<Self, BoxError> {
        let mut roots = RootCertStore::empty();
        for certificate in trusted {
            roots.add(certificate.as_slice().into())?;
        }
        let by_issuer =
            WebPkiServerVerifier::builder_with_provider(roots.into(), provider).build()?;
        Ok(Self {
            trusted: trusted.into(),
            by_issuer,
        })
    }
}

/// All that is checked of any server's certificate but its issuer.
fn check_pinned(
    certificate: &CertificateDer,
    name: &ServerName,
    now: UnixTime,
) -> Result<(), rustls::Error> {
    let (_, parsed) =
        parse_x509_certificate(certificate).map_err(|_| CertificateError::BadEncoding)?;
    let purposes = parsed
        .extended_key_usage()
        .map_err(|_| CertificateError::BadEncoding)?;
    let (validity, now) = (parsed.validity(), now.as_secs().cast_signed());
    if now < validity.not_before.timestamp() {
        Err(CertificateError::NotValidYet.into())
    } else if now > validity.not_after.timestamp() {
        Err(CertificateError::Expired.into())
    } else if purposes.is_some_and(|it| !it.value.server_auth && !it.value.any) {
        Err(CertificateError::InvalidPurpose.into())
    } else {
        verify_server_name(&ParsedCertificate::try_from(certificate)?, name)
    }
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer,
        intermediates: &[CertificateDer],
        name: &ServerName,
        ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        if self
            .trusted
            .iter()
            .any(|trusted| **trusted == **certificate)
        {
            return check_pinned(certificate, name, now).map(|()| ServerCertVerified::assertion());
        }
        self.by_issuer
            .verify_server_cert(certificate, intermediates, name, ocsp, now)
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        self.by_issuer
            .verify_tls12_signature(message, certificate, signature)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        self.by_issuer
            .verify_tls13_signature(message, certificate, signature)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.by_issuer.supported_verify_schemes()
    }
}

/// The cure for a failure whose cause is a certificate.
pub fn remedy(cause: &str) -> Option<&'static str> {
    const REMEDIES: [(&str, &str); 4] = [
        (
            "UnsupportedCertVersion",
            "A certificate is of X.509 version 1. Have it issued again with an extension, which makes it version 3.",
        ),
        (
            "CaUsedAsEndEntity",
            "The server's certificate is marked CA:TRUE. Issue it without that, or trust it directly as `certificate-authority` and use no proxy.",
        ),
        (
            "UnknownIssuer",
            "Give the kubeconfig the `certificate-authority` that signed the server's certificate. The server's own will do only without a proxy.",
        ),
        (
            "invalid peer certificate",
            "Check this machine's clock, the server's name in the kubeconfig, and the server's certificate.",
        ),
    ];
    REMEDIES
        .into_iter()
        .find(|(sign, _)| cause.contains(sign))
        .map(|(_, remedy)| remedy)
}
