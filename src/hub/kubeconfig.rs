//! From a kubeconfig to the settings of a connection, by kubectl's rules where kube's own differ.

use http::{HeaderValue, Uri};
use hyper_util::client::proxy::matcher::Matcher;
use itertools::Itertools;
use kube::config::{AuthInfo, Cluster, ExecAuthCluster, Kubeconfig};
use rustls::pki_types::{CertificateDer, pem::PemObject};
use secrecy::ExposeSecret;

use crate::{
    error::{Error, Result},
    text::{suggest, with_causes},
};

/// What a context stands for. Flags may change any of it.
#[derive(Default)]
pub struct Login {
    pub cluster: Cluster,
    pub user: AuthInfo,
    pub namespace: Option<String>,
}

impl Login {
    /// That of the current context, with another of the kubeconfig's clusters or users if one is
    /// named.
    pub fn of(
        kubeconfig: &Kubeconfig,
        cluster: Option<&String>,
        user: Option<&String>,
    ) -> Result<Self> {
        let contexts = kubeconfig
            .contexts
            .iter()
            .map(|named| (named.name.as_str(), &named.context));
        let clusters = kubeconfig
            .clusters
            .iter()
            .map(|named| (named.name.as_str(), &named.cluster));
        let users = kubeconfig
            .auth_infos
            .iter()
            .map(|named| (named.name.as_str(), &named.auth_info));
        let context = pick("context", kubeconfig.current_context.as_ref(), contexts)?;
        Ok(Self {
            cluster: pick("cluster", cluster.or(Some(&context.cluster)), clusters)?,
            user: pick("user", user.or(context.user.as_ref()), users)?,
            namespace: context.namespace,
        })
    }

    pub fn into_config(self) -> Result<kube::Config> {
        let Self {
            cluster,
            mut user,
            namespace,
        } = self;
        let server = cluster
            .server
            .as_deref()
            .and_then(|server| with_scheme(server, "https"));
        let mut config =
            kube::Config::new(server.ok_or_else(|| unusable("its server is not a URL"))?);
        let described =
            ExecAuthCluster::try_from(&cluster).map_err(|error| unusable(&with_causes(&error)))?;
        if let Some(pem) = &described.certificate_authority_data {
            let certificates =
                CertificateDer::pem_slice_iter(pem).map_ok(|certificate| certificate.to_vec());
            config.root_cert = Some(
                certificates
                    .try_collect()
                    .map_err(|_| unusable("its certificate authority is not PEM"))?,
            );
        }
        if let Some(plugin) = user
            .exec
            .as_mut()
            .filter(|plugin| plugin.provide_cluster_info)
        {
            plugin.cluster = Some(described);
        }
        user.token = user.token.map(|token| token.expose_secret().trim().into());
        if user
            .token
            .as_ref()
            .is_some_and(|token| HeaderValue::try_from(token.expose_secret()).is_err())
        {
            return Err(unusable("its token holds a control character"));
        }
        if config.cluster_url.scheme_str() != Some("https") {
            // No credential travels in the clear.
            user = AuthInfo {
                impersonate: user.impersonate,
                impersonate_groups: user.impersonate_groups,
                ..AuthInfo::default()
            };
        }
        let variable = |name: &str| {
            [name, &name.to_lowercase()]
                .into_iter()
                .find_map(|name| std::env::var(name).ok().filter(|value| !value.is_empty()))
        };
        let proxy = cluster
            .proxy_url
            .filter(|url| !url.is_empty())
            .or_else(|| ambient_proxy(&config.cluster_url, variable));
        // It may hold a password, so it is not quoted.
        let is_known = |url: &Uri| {
            matches!(
                url.scheme_str(),
                Some("http" | "https" | "socks5" | "socks5h")
            )
        };
        let proxy = proxy.map(|url| {
            with_scheme(&url, "http")
                .filter(is_known)
                .ok_or_else(|| unusable("the proxy is not an HTTP or SOCKS5 URL"))
        });
        config.proxy_url = proxy.transpose()?;
        config.default_namespace = namespace
            .filter(|name| !name.is_empty())
            .unwrap_or(config.default_namespace);
        config.accept_invalid_certs = cluster.insecure_skip_tls_verify.unwrap_or_default();
        config.disable_compression = cluster.disable_compression.unwrap_or_default();
        (config.tls_server_name, config.auth_info) = (cluster.tls_server_name, user);
        Ok(config)
    }
}

/// The kubeconfig's item of this name, or an empty one if none is named.
fn pick<'a, T: Clone + Default + 'a>(
    what: &str,
    name: Option<&String>,
    items: impl Iterator<Item = (&'a str, &'a Option<T>)> + Clone,
) -> Result<T> {
    let Some(name) = name.filter(|name| !name.is_empty()) else {
        return Ok(T::default());
    };
    match items.clone().find(|(known, _)| known == name) {
        Some((_, item)) => Ok(item.clone().unwrap_or_default()),
        None => Err(Error::usage(
            format!("the kubeconfig has no {what} `{name}`"),
            suggest(name, items.map(|(known, _)| known)),
        )),
    }
}

fn unusable(why: &str) -> Error {
    Error::usage(
        format!("the kubeconfig is not usable: {why}"),
        "Check it with `kubectl config view`.",
    )
}

fn with_scheme(url: &str, default: &str) -> Option<Uri> {
    if url.contains("://") {
        url.parse().ok()
    } else {
        format!("{default}://{url}").parse().ok()
    }
}

/// The environment's proxy for `server`. Loopback has none, so the local hub works behind any.
fn ambient_proxy(server: &Uri, variable: impl Fn(&str) -> Option<String>) -> Option<String> {
    let proxy = variable(if server.scheme_str() == Some("http") {
        "HTTP_PROXY"
    } else {
        "HTTPS_PROXY"
    })?;
    let (exempt, port) = (
        variable("NO_PROXY").unwrap_or_default(),
        format!(":{}", server.port_u16().unwrap_or(443)),
    );
    let exempt = exempt
        .split(',')
        .map(|host| host.trim().trim_start_matches("*.").trim_end_matches(&port));
    let exempt = exempt
        .chain(["localhost", "127.0.0.0/8", "::1"])
        .filter(|host| !host.is_empty())
        .join(",");
    Matcher::builder()
        .all("http://proxy")
        .no(exempt)
        .build_lossy()
        .intercept(server)
        .map(|_| proxy)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn proxies_are_passed_by_as_kubectl_passes_them_by() {
        let is_proxied = |server: &str, exempt: &str| {
            let variable = |name: &str| {
                Some(
                    if name == "NO_PROXY" {
                        exempt
                    } else {
                        "proxy:3128"
                    }
                    .into(),
                )
            };
            ambient_proxy(&server.parse().unwrap(), variable).is_some()
        };
        for exempt in [
            "corp.com",
            "other,.corp.com,",
            "*.corp.com",
            "api.hub.corp.com:6443",
            "*",
        ] {
            assert!(
                !is_proxied("https://api.hub.corp.com:6443", exempt),
                "{exempt}"
            );
        }
        assert!(is_proxied(
            "https://api.hub.corp.com:6443",
            "orp.com,api.hub.corp.com:443"
        ));
        assert!(
            !is_proxied("https://127.0.0.1:6443", "")
                && !is_proxied("https://10.1.2.3", "10.0.0.0/8")
        );
    }
}
