//! One context of a kubeconfig, in a form that a hub can use: alone, and with its files inlined.

use std::path::Path;

use base64::{Engine, prelude::BASE64_STANDARD};
use kube::config::{AuthInfo, Context, Kubeconfig, NamedAuthInfo, NamedCluster, NamedContext};

use super::kubeconfig::Login;
use crate::{
    api::specs::to_json,
    error::{Error, Origin, Result},
    yaml,
};

/// It has no `Debug`, since it holds a login.
pub struct Portable {
    pub server: String,
    pub text: String,
}

const NAME: &str = "imported";
const WAY_TO_A_TOKEN: &str = "On that cluster, run `kubectl create serviceaccount import`, `kubectl create clusterrolebinding import --clusterrole cluster-admin --serviceaccount default:import` and `kubectl create token import`, and give the context that token with `kubectl config set-credentials`.";

impl Portable {
    /// Without `context`, the file's current one.
    pub fn read(path: &Path, context: Option<String>) -> Result<Self> {
        let bad = |problem: &str, remedy: &str| {
            Error::from(Origin::of_path(path).finding(problem, remedy))
        };
        // The parser's own message would quote the credentials.
        let mut file = Kubeconfig::from_yaml(&yaml::read_text(path)?).map_err(|_| {
            bad(
                "this is not a kubeconfig",
                "Check it with `kubectl config view`.",
            )
        })?;
        let only = (file.contexts.len() == 1).then(|| file.contexts[0].name.clone());
        file.current_context = context
            .or(file.current_context.filter(|it| !it.is_empty()))
            .or(only);
        let Login {
            mut cluster, user, ..
        } = Login::of(&file, None, None)?;
        let Some(server) = cluster
            .server
            .clone()
            .filter(|it| it.starts_with("https://") && !it.contains('@'))
        else {
            return Err(bad(
                "this kubeconfig has no context with an https:// server",
                "Name one with --cluster-context.",
            ));
        };
        let inlined = |name: Option<String>| match name.filter(|it| !it.is_empty()) {
            Some(name) => yaml::read_text(&path.parent().unwrap_or(path).join(name)).map(Some),
            None => Ok(None),
        };
        let encoded = |name| inlined(name).map(|text| text.map(|it| BASE64_STANDARD.encode(it)));
        cluster.extensions = None;
        cluster.certificate_authority_data =
            encoded(cluster.certificate_authority.take())?.or(cluster.certificate_authority_data);
        let login = AuthInfo {
            token: user
                .token
                .or(inlined(user.token_file)?.map(|it| it.trim().into())),
            client_certificate_data: encoded(user.client_certificate)?
                .or(user.client_certificate_data),
            client_key_data: encoded(user.client_key)?
                .map(Into::into)
                .or(user.client_key_data),
            ..AuthInfo::default()
        };
        if login.token.is_none() && login.client_key_data.is_none() {
            let problem = match user.exec.is_some() || user.auth_provider.is_some() {
                true => {
                    "this context logs in through an exec plugin or an auth provider, which the hub cannot run"
                }
                false => "this context has neither a token nor a client certificate",
            };
            return Err(bad(problem, WAY_TO_A_TOKEN));
        }
        let context = Context {
            cluster: NAME.into(),
            user: Some(NAME.into()),
            ..Context::default()
        };
        let alone = Kubeconfig {
            api_version: Some("v1".into()),
            kind: Some("Config".into()),
            clusters: vec![NamedCluster {
                name: NAME.into(),
                cluster: Some(cluster),
                ..Default::default()
            }],
            auth_infos: vec![NamedAuthInfo {
                name: NAME.into(),
                auth_info: Some(login),
                ..Default::default()
            }],
            contexts: vec![NamedContext {
                name: NAME.into(),
                context: Some(context),
                ..Default::default()
            }],
            current_context: Some(NAME.into()),
            ..Kubeconfig::default()
        };
        Ok(Self {
            server,
            text: yaml::to_string(&to_json(&alone)),
        })
    }
}
