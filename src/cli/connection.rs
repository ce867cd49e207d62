//! kubectl's connection flags, and the hub that they pick.

use std::{
    path::{Path, PathBuf},
    time::Duration,
};

use clap::Args;
use itertools::Itertools;
use kube::config::{Kubeconfig, KubeconfigError};

use super::{flags, host::Host, tanzu};
use crate::{
    api::labels,
    error::{Error, Origin, Result},
    hub::Login,
    redact,
};

#[derive(Args, Clone)]
#[command(next_help_heading = "Connection options, as in kubectl")]
pub struct Connection {
    /// The kubeconfig to use, in place of $KUBECONFIG or ~/.kube/config
    #[arg(long, global = true, value_name = "FILE")]
    kubeconfig: Option<PathBuf>,
    /// The kubeconfig's context to use
    #[arg(long, global = true, value_name = "CONTEXT")]
    context: Option<String>,
    /// The working namespace, where templates and credentials are looked up
    #[arg(short, long, global = true, value_parser = flags::name)]
    pub namespace: Option<String>,
    /// The kubeconfig's cluster to use
    #[arg(long, global = true, hide_short_help = true, value_name = "NAME")]
    cluster: Option<String>,
    /// The kubeconfig's user to use
    #[arg(long, global = true, hide_short_help = true, value_name = "NAME")]
    user: Option<String>,
    /// The address of the API server
    #[arg(short, long, global = true, hide_short_help = true, value_name = "URL")]
    server: Option<String>,
    /// A bearer token for the API server
    #[arg(long, global = true, hide_short_help = true)]
    token: Option<String>,
    /// A user to impersonate
    #[arg(
        long = "as",
        global = true,
        hide_short_help = true,
        value_name = "USER"
    )]
    as_user: Option<String>,
    /// A group to impersonate; may repeat
    #[arg(long, global = true, hide_short_help = true, value_name = "NAME")]
    as_group: Vec<String>,
    /// A UID to impersonate
    #[arg(long, global = true, hide_short_help = true, value_name = "UID")]
    as_uid: Option<String>,
    /// The certificate of the API server's authority
    #[arg(long, global = true, hide_short_help = true, value_name = "FILE")]
    certificate_authority: Option<String>,
    /// A client certificate
    #[arg(long, global = true, hide_short_help = true, value_name = "FILE")]
    client_certificate: Option<String>,
    /// The client certificate's key
    #[arg(long, global = true, hide_short_help = true, value_name = "FILE")]
    client_key: Option<String>,
    /// The name to check the server's certificate against
    #[arg(long, global = true, hide_short_help = true, value_name = "NAME")]
    tls_server_name: Option<String>,
    /// Do not check the server's certificate
    #[arg(long, global = true, hide_short_help = true, value_name = "BOOL")]
    #[arg(num_args = 0..=1, require_equals = true, default_missing_value = "true", hide_possible_values = true)]
    insecure_skip_tls_verify: Option<bool>,
    /// How long one request may take before it is sent again [default: 30s]
    #[arg(long, global = true, hide_short_help = true, value_name = "DURATION", value_parser = flags::duration)]
    pub request_timeout: Option<Duration>,
    /// Do not ask for compressed answers
    #[arg(long, global = true, hide_short_help = true)]
    disable_compression: bool,
    /// Has no effect: nothing is cached
    #[arg(long, global = true, hide_short_help = true, value_name = "DIR")]
    cache_dir: Option<PathBuf>,
}

impl Connection {
    /// Those that pick a hub, quoted for a shell.
    pub fn hub_flags(&self) -> String {
        let file = self
            .kubeconfig
            .as_ref()
            .map(|path| path.display().to_string());
        let server = self.server.as_deref().map(redact::without_login);
        let flags = [
            ("kubeconfig", &file),
            ("context", &self.context),
            ("cluster", &self.cluster),
            ("server", &server),
        ];
        let quoted = |(flag, value): (_, &Option<String>)| {
            Some(format!(
                " --{flag} {}",
                shlex::try_quote(value.as_ref()?).ok()?
            ))
        };
        flags.into_iter().filter_map(quoted).join("")
    }

    /// All kubeconfigs as one, on the context that is asked for.
    pub fn kubeconfig(&self, host: &Host) -> Result<Kubeconfig> {
        let is_open = self.kubeconfig.is_none()
            && self.context.is_none()
            && matches!(host, Host::Tanzu { .. });
        let (file, context) = is_open
            .then(tanzu::active_context)
            .transpose()?
            .flatten()
            .unzip();
        let files = match (
            self.kubeconfig.clone().or(file),
            std::env::var_os("KUBECONFIG"),
        ) {
            (Some(file), _) => vec![file],
            (None, Some(list)) if !list.is_empty() => std::env::split_paths(&list)
                .filter(|path| path.exists())
                .collect(),
            _ => std::env::home_dir()
                .map(|home| home.join(".kube/config"))
                .into_iter()
                .filter(|path| path.exists())
                .collect(),
        };
        let add = |merged: Kubeconfig, file: &PathBuf| {
            let mut next = Kubeconfig::read_from(file).map_err(|error| unreadable(file, &error))?;
            next.current_context.take_if(|name| name.is_empty());
            merged.merge(next).map_err(|error| unreadable(file, &error))
        };
        let mut merged = files.iter().try_fold(Kubeconfig::default(), add)?;
        merged.current_context = self
            .context
            .clone()
            .or(context)
            .filter(|name| !name.is_empty())
            .or(merged.current_context);
        Ok(merged)
    }

    pub fn namespace(&self, host: &Host) -> String {
        let of_context = || {
            Login::of(&self.kubeconfig(host).ok()?, None, None)
                .ok()?
                .namespace
        };
        self.namespace
            .clone()
            .or_else(of_context)
            .unwrap_or("default".into())
    }

    /// How messages name the hub, and how to reach it.
    pub fn resolve(&self, host: &Host) -> Result<(String, kube::Config)> {
        let kubeconfig = self.kubeconfig(host)?;
        let context = kubeconfig.current_context.clone();
        if context.is_none() && self.server.is_none() && self.cluster.is_none() {
            let none = |_| {
                Error::usage(
                    "no hub is chosen",
                    "Pass --context or --kubeconfig, or use the local hub with --local.",
                )
            };
            let mut config = kube::Config::incluster().map_err(none)?;
            self.namespace
                .iter()
                .for_each(|namespace| config.default_namespace.clone_from(namespace));
            self.override_user(&mut config.auth_info);
            return Ok(("the cluster that this runs in".into(), config));
        }
        let config = self.configure(&kubeconfig)?;
        let authority = config.cluster_url.authority();
        let address = authority.map_or("", |authority| authority.as_str());
        Ok((
            context.map_or(format!("the hub at {address}"), |context| {
                format!("the hub {context} ({address})")
            }),
            config,
        ))
    }

    pub fn with_kubeconfig(&self, text: &str) -> Result<kube::Config> {
        self.configure(
            &Kubeconfig::from_yaml(text)
                .map_err(|error| unreadable(Path::new("kubeconfig"), &error))?,
        )
    }

    fn configure(&self, kubeconfig: &Kubeconfig) -> Result<kube::Config> {
        let Login {
            mut cluster,
            mut user,
            namespace,
        } = Login::of(kubeconfig, self.cluster.as_ref(), self.user.as_ref())?;
        self.override_user(&mut user);
        // A login in the address is never sent, and must not come back in a message.
        let server = self.server.as_deref().or(cluster.server.as_deref());
        cluster.server = server.map(redact::without_login);
        cluster.tls_server_name = self.tls_server_name.clone().or(cluster.tls_server_name);
        if self.certificate_authority.is_some() || self.insecure_skip_tls_verify == Some(true) {
            (
                cluster.certificate_authority,
                cluster.certificate_authority_data,
            ) = (self.certificate_authority.clone(), None);
            cluster.insecure_skip_tls_verify = None;
        }
        cluster.insecure_skip_tls_verify = self
            .insecure_skip_tls_verify
            .or(cluster.insecure_skip_tls_verify);
        cluster.disable_compression = self
            .disable_compression
            .then_some(true)
            .or(cluster.disable_compression);
        let namespace = self.namespace.clone().or(namespace);
        if let Some(name) = namespace.as_deref()
            && !name.is_empty()
            && !labels::is_dns_label(name)
        {
            return Err(Error::usage(
                format!("the context's namespace `{name}` is not the name of one"),
                "Correct it in the kubeconfig, or pass -n.",
            ));
        }
        Login {
            cluster,
            user,
            namespace,
        }
        .into_config()
    }

    fn override_user(&self, user: &mut kube::config::AuthInfo) {
        if let Some(token) = &self.token {
            // A certificate would win at the server, and the command would run as someone else.
            *user = kube::config::AuthInfo {
                token: Some(token.trim().into()),
                ..Default::default()
            };
        }
        if self.client_certificate.is_some() {
            (user.client_certificate, user.client_certificate_data) =
                (self.client_certificate.clone(), None);
        }
        if self.client_key.is_some() {
            (user.client_key, user.client_key_data) = (self.client_key.clone(), None);
        }
        user.impersonate = self.as_user.clone().or(user.impersonate.take());
        user.impersonate_uid = self.as_uid.clone().or(user.impersonate_uid.take());
        if !self.as_group.is_empty() {
            user.impersonate_groups = Some(self.as_group.clone());
        }
    }
}

/// The parser's own message would quote the credentials around the mistake.
fn unreadable(file: &Path, error: &KubeconfigError) -> Error {
    let problem = match error {
        KubeconfigError::ReadConfig(cause, _) => format!("cannot be read: {cause}"),
        _ => "is not a valid kubeconfig".into(),
    };
    Origin::of_path(file)
        .finding(problem, "Check it with `kubectl config view`.")
        .into()
}
