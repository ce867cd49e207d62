//! An entry's Secrets: copies from an ACM credential, or ExternalSecrets on the store.

use serde_json::{Map, Value, json};

use super::{Build, Credentials, Remarks, Site};
use crate::{
    api::{Object, core::Secret, hive::INSTALL_CONFIG_KEY, labels},
    cluster::{Entry, Form, SecretSource},
    error::COMMAND,
    platform::{Login, Standalone},
    values::{
        credential,
        keys::{PULL_SECRET_PATH, SSH_KEY_PATH},
    },
    yaml,
};

pub const CLOUD_LOGIN: &str = "creds";
pub const CERTIFICATES: &str = "certs";
pub const INSTALL_CONFIG: &str = "install-config";
pub const PULL_SECRET: &str = "pull-secret";
pub const SSH_PRIVATE_KEY: &str = "ssh-private-key";
pub const SSH_PUBLIC_KEY: &str = "ssh-key";

const OPAQUE: &str = "Opaque";

/// One Secret, and where either source keeps its content.
struct Recipe {
    suffix: &'static str,
    secret_type: &'static str,
    /// The entry's key for its path in the store, and the default path.
    path: (&'static str, &'static str),
    items: Vec<Item>,
}

struct Item {
    key: &'static str,
    in_credential: &'static str,
    in_store: &'static str,
}

impl Recipe {
    fn pull_secret() -> Self {
        let items = vec![Item {
            key: ".dockerconfigjson",
            in_credential: credential::PULL_SECRET,
            in_store: "content",
        }];
        Self {
            suffix: PULL_SECRET,
            secret_type: "kubernetes.io/dockerconfigjson",
            path: (PULL_SECRET_PATH, "openshiftPullSecret"),
            items,
        }
    }

    fn private_key() -> Self {
        let items = vec![Item {
            key: "ssh-privatekey",
            in_credential: credential::PRIVATE_KEY,
            in_store: "content",
        }];
        Self {
            suffix: SSH_PRIVATE_KEY,
            secret_type: OPAQUE,
            path: (SSH_KEY_PATH, "privatekey"),
            items,
        }
    }

    fn of_cloud(login: &Login, suffix: &'static str, items: Vec<Item>) -> Self {
        Self {
            suffix,
            secret_type: OPAQUE,
            path: (login.path_key, login.default_path),
            items,
        }
    }

    fn login(login: &Login, suffix: &'static str) -> Self {
        Self::of_cloud(
            login,
            suffix,
            login
                .keys
                .iter()
                .map(|&(key, in_store)| Item {
                    key,
                    in_credential: key,
                    in_store,
                })
                .collect(),
        )
    }

    /// Those that an entry cannot do without.
    fn required(entry: &Entry) -> Vec<Self> {
        let mut recipes = vec![Self::pull_secret()];
        if let Some(Standalone { login, .. }) = entry
            .cloud
            .standalone
            .as_ref()
            .filter(|_| !matches!(entry.form, Form::Hosted))
        {
            let certificate = login.certificate.map(|name| Item {
                key: ".cacert",
                in_credential: name,
                in_store: name,
            });
            recipes.push(Self::login(login, CLOUD_LOGIN));
            recipes.extend(certificate.map(|item| Self::of_cloud(login, CERTIFICATES, vec![item])));
        }
        recipes
    }

    fn build(&self, build: &Build, remarks: &mut Remarks) -> Option<Object> {
        if let SecretSource::Store(_) = build.entry.secrets {
            let data = self
                .items
                .iter()
                .enumerate()
                .map(|(index, item)| (item.key, format!("{{{{ .value{index} | toString }}}}")));
            return Some(self.external(build, data.collect()));
        }
        let data = self
            .items
            .iter()
            .map(|item| Some((item.key, build.credential?.text(item.in_credential)?)));
        let secret = data
            .collect::<Option<Vec<_>>>()
            .map(|data| Secret::object(build.secret(self.suffix), self.secret_type, data));
        withheld_offline(build, self.suffix, secret, remarks)
    }

    /// `template` gives each key's content, in which item N is `.valueN`.
    fn external(&self, build: &Build, template: Value) -> Object {
        let (path_key, default_path) = self.path;
        let stated = if let SecretSource::Store(paths) = &build.entry.secrets {
            paths.get(path_key).cloned()
        } else {
            None
        };
        let path = stated.unwrap_or_else(|| format!("secret/data/hub/{default_path}"));
        let source = |(index, item): (usize, &Item)| json!({"secretKey": format!("value{index}"), "remoteRef": {"key": path, "property": item.in_store}});
        let (id, store) = (build.secret(self.suffix), &build.context.fleet.store);
        let mut secret = Object::new(
            build
                .context
                .site
                .external_secret
                .id(&id.namespace, &id.name),
            Value::Null,
        );
        secret.set(&["spec", "refreshInterval"], "24h0m0s");
        secret.set(
            &["spec", "secretStoreRef"],
            json!({"name": store.name, "kind": store.kind}),
        );
        secret.set(
            &["spec", "data"],
            self.items.iter().enumerate().map(source).collect::<Value>(),
        );
        secret.set(
            &["spec", "target"],
            json!({"name": id.name, "creationPolicy": "Owner", "template": {"type": self.secret_type}}),
        );
        secret.set(&["spec", "target", "template", "data"], template);
        secret
    }
}

fn withheld_offline(
    build: &Build,
    suffix: &str,
    secret: Option<Object>,
    remarks: &mut Remarks,
) -> Option<Object> {
    let offline = build.context.site.credentials == Credentials::Withheld;
    remarks
        .withheld
        .extend(offline.then(|| build.secret(suffix)));
    secret.filter(|_| !offline)
}

/// The entry's credential, if it names one and the hub has it.
pub(super) fn credential<'a>(
    site: &'a Site,
    entry: &Entry,
    remarks: &mut Remarks,
) -> Option<&'a Secret> {
    let SecretSource::Credential { origin, .. } = &entry.secrets else {
        return None;
    };
    let id = entry
        .credential(site.namespace)
        .filter(|_| site.credentials != Credentials::Withheld)?;
    let secret = site.hub.get::<Secret>(&id.namespace, &id.name);
    let wanted_type = entry.cloud.credential_type;
    let problem = match secret {
        None if site.hub.is_absent(&id) => Some("does not exist".into()),
        None => Some("is one that you may not read".into()),
        Some(secret) => match secret.metadata.label(labels::CREDENTIAL_TYPE) {
            Some(found) if found != wanted_type && !matches!(entry.form, Form::Hosted) => {
                Some(format!("is of type {found}, not {wanted_type}"))
            }
            _ => {
                let keys = Recipe::required(entry)
                    .into_iter()
                    .flat_map(|recipe| recipe.items)
                    .map(|item| item.in_credential);
                let missing: Vec<_> = keys.filter(|key| secret.text(key).is_none()).collect();
                (!missing.is_empty()).then(|| format!("has no value for {}", missing.join(", ")))
            }
        },
    };
    if let Some(problem) = problem {
        let problem = format!("the credential {} {problem}", id.path());
        match site.credentials {
            Credentials::Optional => remarks
                .notices
                .push(origin.finding(problem, "This hub needs none, but a real one would refuse.")),
            _ => remarks.refusals.push(origin.finding(
                problem,
                format!("See `{COMMAND} credentials list -A` and `credentials create --help`."),
            )),
        }
    }
    secret
}

pub(super) fn public_key(build: &Build) -> Option<String> {
    build
        .entry
        .config
        .text("sshKey")
        .map(Into::into)
        .or_else(|| build.credential?.text(credential::PUBLIC_KEY))
}

fn note_keyless(build: &Build, remarks: &mut Remarks) {
    if build.live.is_none()
        && (build.entry.is_keyless() || (build.credential.is_some() && public_key(build).is_none()))
    {
        remarks.keyless.push(build.entry.name.clone());
    }
}

/// Hive gathers the logs of a failed install with it. A pool has no field for one.
pub(super) fn has_private_key(build: &Build) -> bool {
    build.entry.pool().is_none()
        && build
            .credential
            .is_none_or(|credential| credential.text(credential::PRIVATE_KEY).is_some())
}

/// All but the install-config.
pub(super) fn for_hive(build: &Build, remarks: &mut Remarks) -> Vec<Object> {
    note_keyless(build, remarks);
    let recipes = Recipe::required(build.entry)
        .into_iter()
        .chain(has_private_key(build).then(Recipe::private_key));
    recipes
        .filter_map(|recipe| recipe.build(build, remarks))
        .collect()
}

pub(super) fn for_hypershift(build: &Build, remarks: &mut Remarks) -> Vec<Object> {
    note_keyless(build, remarks);
    let public = public_key(build)
        .map(|key| Secret::object(build.secret(SSH_PUBLIC_KEY), OPAQUE, [("id_rsa.pub", key)]));
    Recipe::pull_secret()
        .build(build, remarks)
        .into_iter()
        .chain(public)
        .collect()
}

/// The maps of an install-config that take the cloud's `user` and `password`.
pub(super) fn logins_in<'a>(
    config: &'a mut Value,
    cloud_name: &str,
    cloud: &Standalone,
) -> impl Iterator<Item = &'a mut Map<String, Value>> {
    let list = cloud
        .login
        .in_install_config
        .and_then(|key| config["platform"][cloud_name].get_mut(key)?.as_array_mut());
    list.into_iter().flatten().filter_map(Value::as_object_mut)
}

pub(super) fn install_config(
    build: &Build,
    cloud: &Standalone,
    mut config: Value,
    remarks: &mut Remarks,
) -> Option<Object> {
    const LOGIN_KEYS: [&str; 2] = ["user", "password"];
    public_key(build)
        .into_iter()
        .for_each(|key| config["sshKey"] = key.into());
    let from_credential = |key| build.credential?.text(key);
    for (key, value) in credential::PROXY_KEYS
        .into_iter()
        .filter_map(|key| Some((key, from_credential(key)?)))
    {
        if build.entry.config.get("proxy").is_none() {
            config["proxy"][key] = value.into();
        }
    }
    if let Some(bundle) = from_credential(credential::TRUST_BUNDLE)
        .filter(|_| config.get(credential::TRUST_BUNDLE).is_none())
    {
        config[credential::TRUST_BUNDLE] = bundle.into();
    }
    let mut holds_credential = credential::PROXY_KEYS.iter().any(|key| {
        config["proxy"][key]
            .as_str()
            .is_some_and(|url| url.contains('@'))
    });
    // Users' text cannot hold `{{`, so these stand for nothing but the store's values.
    let slots = [0, 1].map(|index| format!("{{{{ .value{index} | toString | toJson }}}}"));
    let mut from_store = false;
    for login in logins_in(&mut config, build.entry.cloud.name, cloud) {
        for ((key, slot), (credential_key, _)) in
            LOGIN_KEYS.into_iter().zip(&slots).zip(cloud.login.keys)
        {
            let stated = login.get(key).is_some_and(|value| *value != "");
            let in_store = !stated && matches!(build.entry.secrets, SecretSource::Store(_));
            from_store |= in_store;
            holds_credential |= key == "password" && !in_store;
            if !stated {
                login.insert(
                    key.into(),
                    if in_store {
                        slot.clone()
                    } else {
                        from_credential(credential_key).unwrap_or_default()
                    }
                    .into(),
                );
            }
        }
    }
    let text = yaml::to_string(&config);
    let object = if from_store {
        let unquote = |text: String, slot: &String| {
            text.replace(yaml::to_string(&slot.as_str().into()).trim_end(), slot)
        };
        Recipe::login(&cloud.login, INSTALL_CONFIG).external(
            build,
            json!({INSTALL_CONFIG_KEY: slots.iter().fold(text, unquote)}),
        )
    } else {
        Secret::object(
            build.secret(INSTALL_CONFIG),
            OPAQUE,
            [(INSTALL_CONFIG_KEY, text)],
        )
    };
    if from_store && holds_credential {
        let problem =
            "a password in the values file would end up in an ExternalSecret, which is no secret";
        remarks.errors.push(
            build
                .entry
                .origin
                .finding(problem, "Use `credentials` for this entry."),
        );
    }
    if holds_credential {
        withheld_offline(build, INSTALL_CONFIG, Some(object), remarks)
    } else {
        Some(object)
    }
}
