//! The HTTP client under a [`super::Hub`].

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use hyper_util::{
    client::legacy::{Client, connect::HttpConnector},
    rt::{TokioExecutor, TokioTimer},
};
use kube::client::{AuthError, Body, ConfigExt};
use tower_http::decompression::DecompressionLayer;

use crate::{error::Error, redact, text::with_causes};

/// Must precede the first connection of a process.
pub fn install_tls() {
    #[allow(
        deprecated,
        reason = "ring lacks post-quantum key exchange, but is what kube and rcgen build on"
    )]
    let provider = rustls::crypto::ring::default_provider();
    // It fails only if there is one already.
    let _ = provider.install_default();
}

/// A credential plugin's certificate may last five minutes, and a wait an hour. So when the hub
/// stops taking a login that is not brand new, the plugin is asked again.
pub fn connect(config: kube::Config) -> kube::Result<kube::Client> {
    let first = log_in(config.clone())?;
    if config.auth_info.exec.is_none() {
        return Ok(first);
    }
    let namespace = config.default_namespace.clone();
    let shared = Arc::new((config, tokio::sync::Mutex::new((first, Instant::now()))));
    let send = move |request: http::Request<Body>| {
        let shared = shared.clone();
        async move {
            let ((config, latest), (head, body)) = (&*shared, request.into_parts());
            let body = body.collect_bytes().await?;
            let request = || http::Request::from_parts(head.clone(), body.clone().into());
            let client = latest.lock().await.0.clone();
            let response = client.send(request()).await?;
            if response.status() != http::StatusCode::UNAUTHORIZED {
                return Ok(response);
            }
            let mut latest = latest.lock().await;
            if latest.1.elapsed() > Duration::from_secs(2) {
                *latest = (log_in(config.clone())?, Instant::now());
            }
            let client = latest.0.clone();
            drop(latest);
            client.send(request()).await
        }
    };
    Ok(kube::Client::new(tower::service_fn(send), namespace))
}

fn log_in(mut config: kube::Config) -> kube::Result<kube::Client> {
    config.default_retry = false;
    config.disable_compression |= matches!(
        config.cluster_url.host(),
        Some("127.0.0.1" | "localhost" | "[::1]")
    );
    let agent = concat!("acm-provision/", env!("CARGO_PKG_VERSION"));
    config.headers.push((
        http::header::USER_AGENT,
        http::HeaderValue::from_static(agent),
    ));
    if config.proxy_url.is_some() {
        return config.try_into();
    }
    // kube's own connector leaves Nagle's algorithm on, which stalls each new connection for 40 ms.
    let mut tcp = HttpConnector::new();
    tcp.enforce_http(false);
    tcp.set_nodelay(true);
    tcp.set_connect_timeout(config.connect_timeout);
    tcp.set_keepalive(Some(Duration::from_secs(30)));
    let http = Client::builder(TokioExecutor::new())
        .pool_timer(TokioTimer::new())
        .build(super::tls::connector(&config, tcp)?);
    let service = tower::ServiceBuilder::new()
        .layer(config.base_uri_layer())
        .layer(DecompressionLayer::new().gzip(!config.disable_compression))
        .option_layer(config.auth_layer()?)
        .layer(config.extra_headers_layer()?)
        .map_err(tower::BoxError::from)
        .service(http);
    Ok(kube::Client::new(service, config.default_namespace))
}

pub fn login_error(error: &kube::Error) -> Option<&AuthError> {
    match error {
        kube::Error::Auth(error) => Some(error),
        // That of a renewal.
        kube::Error::Service(error) => error.downcast_ref(),
        _ => None,
    }
}

/// A client that cannot be built, or cannot log in.
pub fn unusable(hub: &str, error: &kube::Error) -> Error {
    let cause = match login_error(error) {
        // The library's message would hold the plugin's output, and so perhaps a token.
        Some(AuthError::AuthExecRun { out, .. }) => {
            format!(
                "its credential plugin ended with {}: {}",
                out.status,
                redact::foreign(String::from_utf8_lossy(&out.stderr).trim())
            )
        }
        Some(AuthError::AuthExecParse(_)) => "its credential plugin printed no credential".into(),
        _ => with_causes(error),
    };
    let remedy = super::tls::remedy(&cause)
        .unwrap_or("Check that `kubectl get namespaces` works with this context.");
    let cause = cause.trim_start_matches("ServiceError: ");
    Error::failed(format!("cannot log in to {hub}: {cause}"), remedy)
}
