//! The HTTP client under a [`super::Hub`].

use hyper_util::{
    client::legacy::{Client, connect::HttpConnector},
    rt::{TokioExecutor, TokioTimer},
};
use kube::client::ConfigExt;
use tower_http::decompression::DecompressionLayer;

/// Must precede the first connection of a process.
pub fn install_tls() {
    #[allow(deprecated, reason = "ring lacks post-quantum key exchange, but is what kube and rcgen build on")]
    let provider = rustls::crypto::ring::default_provider();
    // It fails only if there is one already.
    let _ = provider.install_default();
}

pub fn connect(mut config: kube::Config) -> kube::Result<kube::Client> {
    config.default_retry = false;
    config.disable_compression |= matches!(config.cluster_url.host(), Some("127.0.0.1" | "localhost" | "[::1]"));
    let agent = concat!("acm-provision/", env!("CARGO_PKG_VERSION"));
    config.headers.push((http::header::USER_AGENT, http::HeaderValue::from_static(agent)));
    if config.proxy_url.is_some() {
        return config.try_into();
    }
    // kube's own connector leaves Nagle's algorithm on, which stalls each new connection for 40 ms.
    let mut tcp = HttpConnector::new();
    tcp.enforce_http(false);
    tcp.set_nodelay(true);
    tcp.set_connect_timeout(config.connect_timeout);
    tcp.set_keepalive(Some(std::time::Duration::from_secs(30)));
    let http = Client::builder(TokioExecutor::new())
        .pool_timer(TokioTimer::new())
        .build(config.rustls_https_connector_with_connector(tcp)?);
    let service = tower::ServiceBuilder::new()
        .layer(config.base_uri_layer())
        .layer(DecompressionLayer::new().gzip(!config.disable_compression))
        .option_layer(config.auth_layer()?)
        .layer(config.extra_headers_layer()?)
        .map_err(tower::BoxError::from)
        .service(http);
    Ok(kube::Client::new(service, config.default_namespace))
}
