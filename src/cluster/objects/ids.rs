//! The names of an entry's objects, which are known without building them.

use crate::{
    api::{Id, Kind, kinds},
    cluster::spec::{Entry, Form, Group, SecretSource},
};

/// The name of the add-on, and of its config.
pub const SUBMARINER: &str = "submariner";

/// What one of an entry's Secrets is for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum SecretRole {
    PullSecret,
    CloudLogin,
    Certificates,
    SshPrivateKey,
    SshPublicKey,
    InstallConfig,
    InstallManifests,
    SigningKey,
}

impl SecretRole {
    fn suffix(self) -> &'static str {
        match self {
            Self::PullSecret => "pull-secret",
            Self::CloudLogin => "creds",
            Self::Certificates => "certs",
            Self::SshPrivateKey => "ssh-private-key",
            Self::SshPublicKey => "ssh-key",
            Self::InstallConfig => "install-config",
            Self::InstallManifests => "manifests",
            Self::SigningKey => "signing-key",
        }
    }

    /// The name of the Secret, and of the ExternalSecret that makes it.
    pub fn name(self, entry: &Entry) -> String {
        format!("{}-{}", entry.name, self.suffix())
    }

    /// Whether it decides as whom a cluster logs in, to its cloud or to the registries.
    pub fn is_login(self) -> bool {
        matches!(self, Self::CloudLogin | Self::PullSecret)
    }

    /// The Secrets that an entry may have.
    pub fn all_of(entry: &Entry) -> Vec<Self> {
        let Some(installation) = entry.installation() else {
            let public_key = entry.hosting().map(|_| Self::SshPublicKey);
            return [Self::PullSecret].into_iter().chain(public_key).collect();
        };
        let mut roles = vec![Self::PullSecret, Self::CloudLogin];
        if installation.cloud.login.certificate.is_some() {
            roles.push(Self::Certificates);
        }
        if entry.pool().is_none() {
            roles.push(Self::SshPrivateKey);
        }
        roles.push(Self::InstallConfig);
        roles.extend((!entry.manifests.is_empty()).then_some(Self::InstallManifests));
        roles.extend(entry.signing_key.as_ref().map(|_| Self::SigningKey));
        roles
    }

    /// The role of an object in the entry's namespace, if it is one of its Secrets or
    /// ExternalSecrets.
    pub fn of(entry: &Entry, id: &Id) -> Option<Self> {
        if id.kind != kinds::SECRET && id.kind != kinds::EXTERNAL_SECRET {
            return None;
        }
        if entry.pool().is_some() && Revision::of(entry, &id.name).is_some() {
            return Some(Self::InstallConfig);
        }
        let suffix = id.name.strip_prefix(&entry.name)?.strip_prefix('-')?;
        Self::all_of(entry)
            .into_iter()
            .find(|role| role.suffix() == suffix)
    }

    /// The kinds that we may write for it.
    fn kinds(self, entry: &Entry, external_secret: Kind) -> Vec<Kind> {
        let is_stored = matches!(entry.secrets, SecretSource::Store(_));
        let takes_login = entry
            .installation()
            .is_some_and(|installation| installation.cloud.login.in_install_config.is_some());
        match self {
            Self::InstallConfig if is_stored && takes_login => vec![kinds::SECRET, external_secret],
            Self::InstallConfig
            | Self::SshPublicKey
            | Self::InstallManifests
            | Self::SigningKey => vec![kinds::SECRET],
            Self::Certificates
                if entry
                    .installation()
                    .and_then(|it| it.cloud.login.certificate)
                    .is_some_and(|it| !it.is_required) =>
            {
                vec![kinds::SECRET]
            }
            _ if is_stored => vec![external_secret],
            _ => vec![kinds::SECRET],
        }
    }
}

/// Counts the edits of a pool's install-config, each of which gets a Secret of its own.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Revision(u32);

impl Revision {
    /// That of the Secret with this name, if it is one of the entry's install-configs.
    pub fn of(entry: &Entry, name: &str) -> Option<Self> {
        let rest = name.strip_prefix(&SecretRole::InstallConfig.name(entry))?;
        let revision = match rest {
            "" => Self::default(),
            rest => Self(rest.strip_prefix('-')?.parse().ok()?),
        };
        (revision.name(entry) == name).then_some(revision)
    }

    pub fn name(self, entry: &Entry) -> String {
        let first = SecretRole::InstallConfig.name(entry);
        match self.0 {
            0 => first,
            edits => format!("{first}-{edits}"),
        }
    }

    pub fn next(self) -> Self {
        Self(self.0.wrapping_add(1))
    }

    pub fn previous(self) -> Option<Self> {
        self.0.checked_sub(1).map(Self)
    }

    /// Its Secret, and the ExternalSecret that may make that.
    pub fn ids(self, entry: &Entry, namespace: &str, external_secret: Kind) -> Vec<Id> {
        let kinds = SecretRole::InstallConfig.kinds(entry, external_secret);
        let id = |kind: Kind| kind.id(namespace, self.name(entry));
        kinds.into_iter().map(id).collect()
    }
}

/// The namespace in which an entry is created.
pub fn home<'a>(group: &'a Group, entry: &'a Entry) -> &'a str {
    match entry.form {
        Form::Deployment(_) | Form::BareMetal(_) => &entry.name,
        Form::Pool(_) | Form::Hosted(_) => &group.namespace,
    }
}

pub fn machine_pool_id(cluster: &str) -> Id {
    kinds::MACHINE_POOL.id(cluster, format!("{cluster}-worker"))
}

pub fn node_pool_id(namespace: &str, cluster: &str) -> Id {
    kinds::NODE_POOL.id(namespace, cluster)
}

/// The MachinePool or NodePool of one of the entry's `machinePools`.
pub fn named_pool_id(entry: &Entry, namespace: &str, pool: &str) -> Id {
    let kind = if entry.hosting().is_some() {
        kinds::NODE_POOL
    } else {
        kinds::MACHINE_POOL
    };
    kind.id(namespace, format!("{}-{pool}", entry.name))
}

/// What holds its install manifests, if it has any. Only Hive takes a Secret.
pub fn manifests_id(entry: &Entry, namespace: &str) -> Option<Id> {
    let kind = if entry.installation().is_some() {
        kinds::SECRET
    } else {
        kinds::CONFIG_MAP
    };
    (!entry.manifests.is_empty())
        .then(|| kind.id(namespace, SecretRole::InstallManifests.name(entry)))
}

pub fn trust_bundle_id(cluster: &str, namespace: &str) -> Id {
    kinds::CONFIG_MAP.id(namespace, format!("{cluster}-trust-bundle"))
}

pub fn agent_role_id(namespace: &str) -> Id {
    kinds::ROLE.id(namespace, "capi-provider-role")
}

/// Every object that we may write for an entry that lives in `namespace`, its own first. The
/// objects of a claim's cluster are not among them, since Hive names it.
pub fn ids(group: &Group, entry: &Entry, namespace: &str, external_secret: Kind) -> Vec<Id> {
    let name = &entry.name;
    let mut ids = vec![entry.kind().id(namespace, name)];
    for role in SecretRole::all_of(entry) {
        for kind in role.kinds(entry, external_secret) {
            ids.push(kind.id(namespace, role.name(entry)));
        }
    }
    ids.extend(manifests_id(entry, namespace));
    ids.extend(
        entry
            .machine_pools
            .iter()
            .map(|pool| named_pool_id(entry, namespace, &pool.name)),
    );
    match &entry.form {
        Form::Deployment(_) => ids.push(machine_pool_id(name)),
        Form::Hosted(_) => {
            ids.push(node_pool_id(namespace, name));
            ids.extend(
                entry
                    .may_have_trust_bundle()
                    .then(|| trust_bundle_id(name, namespace)),
            );
        }
        Form::BareMetal(site) => ids.extend(
            site.hosts
                .iter()
                .map(|host| kinds::SECRET.id(namespace, bmc_secret(name, &host.name))),
        ),
        Form::Pool(pool) => {
            for (claim, _) in &pool.claims {
                ids.push(kinds::CLUSTER_CLAIM.id(namespace, claim));
            }
            return ids;
        }
    }
    ids.extend([
        kinds::NAMESPACE.named(name),
        kinds::MANAGED_CLUSTER.named(name),
        kinds::KLUSTERLET_ADDON_CONFIG.named(name),
    ]);
    if group.submariner.is_some() {
        ids.push(kinds::SUBMARINER_CONFIG.id(name, SUBMARINER));
        ids.push(kinds::CLUSTER_ADDON.id(name, SUBMARINER));
    }
    ids
}

pub fn bmc_secret(cluster: &str, host: &str) -> String {
    format!("{cluster}-bmc-{host}")
}
