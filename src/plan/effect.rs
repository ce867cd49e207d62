//! What a plan means, in the user's words: the part of it that is shown, asked about and agreed.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{
    api::{Meta, hive::PowerState},
    cluster::{ClusterId, ClusterKind, conduct::Fate},
    text::{count, some_of},
};

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Subject {
    Hub,
    Group(String),
    Set(String),
    /// `NAMESPACE/NAME`.
    Credential(String),
    Cluster(ClusterId),
    /// What was made for the entry of this name, whose cluster is gone.
    Remains(String),
}

impl Subject {
    pub fn noun(&self) -> &'static str {
        match self {
            Self::Hub => "hub",
            Self::Group(_) => "group",
            Self::Set(_) => "set",
            Self::Credential(_) => "credential",
            Self::Cluster(id) => match id.kind {
                ClusterKind::Hosted => "hosted cluster",
                ClusterKind::Imported => "imported cluster",
                kind => kind.word(),
            },
            Self::Remains(_) => "former cluster",
        }
    }

    pub fn name(&self) -> &str {
        match self {
            Self::Hub => "",
            Self::Group(name) | Self::Set(name) | Self::Credential(name) => name,
            Self::Cluster(ClusterId { name, .. }) | Self::Remains(name) => name,
        }
    }

    pub fn cluster(&self) -> Option<&ClusterId> {
        match self {
            Self::Cluster(id) => Some(id),
            _ => None,
        }
    }
}

impl From<&ClusterId> for Subject {
    fn from(id: &ClusterId) -> Self {
        Self::Cluster(id.clone())
    }
}

impl fmt::Display for Subject {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Hub => write!(f, "the hub"),
            Self::Cluster(id) if id.kind == ClusterKind::Deployment => write!(f, "{}", id.name),
            _ => write!(f, "{} {}", self.noun(), self.name()),
        }
    }
}

/// How much a consequence matters. The heaviest is shown first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Weight {
    /// Clusters or machines go. It needs a yes.
    Destroys,
    /// Access, a login or an owner changes. It needs a yes.
    Asks,
    Adds,
    Changes,
    /// The file asks for it, and another command does it.
    Awaits,
}

impl Weight {
    pub fn needs_a_yes(self) -> bool {
        self <= Self::Asks
    }
}

/// Whose something was before it is taken over.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Holder {
    AnotherTool,
    /// `cluster create` made it.
    NoFile,
    UnnamedFleet,
    Fleet(String),
    /// It was made for this other group.
    Group(String),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Consequence {
    Create {
        /// Such as "on aws in us-east-1". It is empty for a group.
        place: String,
        version: Option<String>,
    },
    /// A new cluster looks like this one, which the file no longer lists.
    Rebuild(ClusterId),
    /// New clusters come while this Argo CD Application runs the chart.
    CreateBesideChart(String),
    Remove {
        fate: Fate,
        namespace: String,
        is_foreign: bool,
    },
    /// The rest of a removal that has begun.
    Clear,
    /// Objects that the file no longer asks for, of something that stays.
    Drop(String),
    /// A group's own objects go.
    Disband(Vec<String>),
    Take(Holder),
    Move {
        from: Option<String>,
        to: Option<String>,
        /// The namespace that a hosted cluster cannot leave.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        stays_in: Option<String>,
    },
    /// The workers keep to these zones, since others cannot start them.
    Confine(Vec<String>),
    Scale {
        from: u32,
        to: u32,
    },
    ReplaceWorkers {
        because: String,
    },
    Spares {
        from: u32,
        to: u32,
    },
    ReplaceSpares {
        spares: usize,
        because: String,
    },
    SwitchLogin {
        from: Option<String>,
        to: String,
    },
    /// It gets the new values of the credential that it has had.
    Rotate(String),
    /// As kubectl writes them: `key=value`, or `key-`.
    Relabel(Vec<String>),
    /// Objects of these kinds are written, with no further consequence.
    Update(Vec<String>),
    Upgrade {
        from: String,
        to: String,
    },
    /// The hub gets these ClusterImageSets.
    Offer(Vec<String>),
    Power(PowerState),
    /// With the objects that are created for it.
    InstallAcm(Vec<String>),
    /// With the keys that it loses.
    ReplaceCredential(Vec<String>),
    Grant {
        who: String,
        role: String,
        opens: Vec<String>,
    },
    Revoke {
        who: String,
        bindings: Vec<String>,
    },
    Bind {
        namespace: String,
        clusters: Vec<String>,
    },
    Unbind {
        namespace: String,
        clusters: Vec<String>,
    },
    /// With the members and bindings that it still has.
    DeleteSet(Vec<String>),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Effect {
    pub subject: Subject,
    /// The subject's uid and group when the plan was made. They are empty for a new one.
    pub uid: String,
    pub group: String,
    pub consequence: Consequence,
    /// Gained, or lost if negative. `None` if the hub does not tell.
    pub machines: Option<i64>,
}

impl Effect {
    pub fn new(subject: impl Into<Subject>, seen: Option<&Meta>, consequence: Consequence) -> Self {
        Self {
            subject: subject.into(),
            uid: seen.map(|meta| meta.uid.clone()).unwrap_or_default(),
            group: seen.and_then(Meta::group).unwrap_or_default().into(),
            consequence,
            machines: Some(0),
        }
    }

    pub fn gaining(self, machines: i64) -> Self {
        Self {
            machines: Some(machines),
            ..self
        }
    }

    pub fn losing(self, machines: Option<u64>) -> Self {
        Self {
            machines: machines.map(|lost| 0_i64.saturating_sub_unsigned(lost)),
            ..self
        }
    }

    pub fn weight(&self) -> Weight {
        use Consequence::*;
        match &self.consequence {
            Remove { .. } | Clear | Disband(_) | ReplaceWorkers { .. } | ReplaceSpares { .. } => {
                Weight::Destroys
            }
            Scale { from, to } | Spares { from, to } if to < from => Weight::Destroys,
            Bind { clusters, .. } | Unbind { clusters, .. } | DeleteSet(clusters)
                if clusters.is_empty() =>
            {
                Weight::Changes
            }
            Rebuild(_) | CreateBesideChart(_) | Drop(_) | Take(_) | Move { .. } => Weight::Asks,
            SwitchLogin { .. } | InstallAcm(_) | ReplaceCredential(_) => Weight::Asks,
            Grant { .. } | Revoke { .. } | Bind { .. } | Unbind { .. } | DeleteSet(_) => {
                Weight::Asks
            }
            Create { .. } | Scale { .. } | Spares { .. } => Weight::Adds,
            Confine(_) | Rotate(_) | Relabel(_) | Update(_) | Offer(_) | Power(_) => {
                Weight::Changes
            }
            Upgrade { .. } => Weight::Awaits,
        }
    }
}

impl Consequence {
    pub fn move_of(cluster: &ClusterId, from: Option<&str>, to: Option<&str>) -> Self {
        let is_fixed = cluster.kind == ClusterKind::Hosted && from.is_some();
        Self::Move {
            from: from.map(Into::into),
            to: to.map(Into::into),
            stays_in: is_fixed.then(|| cluster.namespace.clone()),
        }
    }
}

impl fmt::Display for Effect {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}: {}", self.subject, self.consequence)
    }
}

/// Follows the subject and a colon.
impl fmt::Display for Consequence {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let text = match self {
            Self::Create { place, .. } => format!("new {place}").trim_end().into(),
            Self::Rebuild(_) => {
                "looks like an unlisted one renamed, and is built from nothing".into()
            }
            Self::CreateBesideChart(application) => format!(
                "Argo CD runs the ACM chart ({application}), which builds its own copy of every \
                 entry in the file that it reads"
            ),
            Self::Remove {
                fate,
                namespace,
                is_foreign,
            } => removal(fate, namespace, *is_foreign),
            Self::Clear => "remove what is left of it".into(),
            Self::Drop(part) => format!("remove {part}"),
            Self::Disband(objects) => format!("delete its {}", objects.join(", ")),
            Self::Take(holder) => format!("take over from {holder}"),
            Self::Move { from, to, stays_in } => {
                movement(from.as_deref(), to.as_deref(), stays_in.as_deref())
            }
            Self::Confine(zones) => format!(
                "keep its workers to {}, since its other zones cannot start them",
                zones.join(", ")
            ),
            Self::Scale { from, to } => format!("workers {from} → {to}"),
            Self::ReplaceWorkers { because } => {
                format!("every worker replaced, because its {because} changes")
            }
            Self::Spares { from, to } => format!("spares {from} → {to}"),
            Self::ReplaceSpares { spares, because } => {
                format!(
                    "{} replaced, because its {because} changes",
                    count(spares, "spare")
                )
            }
            Self::SwitchLogin { from, to } => match from {
                Some(from) => format!("login {from} → {to}"),
                None => format!("login changes, to {to}"),
            },
            Self::Rotate(credential) => format!("gets the new values of {credential}"),
            Self::Relabel(labels) => format!("labels {}", labels.join(" ")),
            Self::Update(kinds) => format!("update its {}", kinds.join(", ")),
            Self::Upgrade { from, to } => {
                format!("upgrade {from} → {to} is asked for, and left to `upgrade run`")
            }
            Self::Offer(image_sets) => format!("gets the image sets {}", some_of(image_sets)),
            Self::Power(PowerState::Running) => "resume".into(),
            Self::Power(PowerState::Hibernating) => "hibernate".into(),
            Self::InstallAcm(objects) => format!(
                "install Red Hat ACM, which takes about ten minutes{}",
                listing(", with", objects)
            ),
            Self::ReplaceCredential(lost) => {
                let loses = listing(", and lose its", lost);
                format!("replace it{loses}; clusters get its new values at their next apply")
            }
            Self::Grant { who, role, opens } => {
                format!("give {who} the {role} role. {}", opens.join(" "))
            }
            Self::Revoke { who, bindings } => {
                format!("end the access of {who}{}", listing(", in", bindings))
            }
            Self::Bind {
                namespace,
                clusters,
            } => format!(
                "let Placements in namespace {namespace} select its clusters{}",
                listing(":", clusters)
            ),
            Self::Unbind {
                namespace,
                clusters,
            } => format!(
                "make the Placements in namespace {namespace} drop its clusters{}",
                listing(":", clusters)
            ),
            Self::DeleteSet(held) => {
                format!(
                    "delete{}",
                    listing(", and end the access that it gives to", held)
                )
            }
        };
        f.write_str(&text)
    }
}

/// The items behind `lead`, if there are any.
fn listing(lead: &str, items: &[String]) -> String {
    match items {
        [] => String::new(),
        items => format!("{lead} {}", some_of(items)),
    }
}

fn removal(fate: &Fate, namespace: &str, is_foreign: bool) -> String {
    let what = match fate {
        Fate::Destroyed => "destroy, with all its data".into(),
        Fate::DestroyedAsGuest => "destroy, and leave the infrastructure that it was given".into(),
        Fate::Forgotten => {
            "forget; it has preserveOnDelete, so its cloud resources stay, and cost".into()
        }
        Fate::Detached => return "detach from the hub; if it exists, it keeps running".into(),
        Fate::Withdrawn => "withdraw; it has no cluster yet".into(),
        Fate::Released(cluster) => {
            format!("delete, and destroy its cluster {cluster} with all its data")
        }
        Fate::Dissolved(spares) => format!("delete, and destroy its {}", count(spares, "spare")),
    };
    let place = match namespace {
        "" => String::new(),
        namespace => format!("; it is in namespace {namespace}"),
    };
    let foreign = if is_foreign { "; it is not ours" } else { "" };
    format!("{what}{place}{foreign}")
}

fn movement(from: Option<&str>, to: Option<&str>, stays_in: Option<&str>) -> String {
    let what = match (from, to) {
        (Some(from), Some(to)) => format!("move from set {from} to set {to}"),
        (None, Some(to)) => format!("add to set {to}"),
        (Some(from), None) => format!("take out of set {from}, back to default"),
        (None, None) => "leave in no set".into(),
    };
    match stays_in {
        None => format!("{what}, which changes who can reach it"),
        Some(namespace) => format!(
            "{what}; it stays in namespace {namespace}, and whoever may read Secrets there, as \
             the admins of a set with a pool in it may, keeps its kubeconfig"
        ),
    }
}

impl fmt::Display for Holder {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::AnotherTool => write!(f, "the tool that made it"),
            Self::NoFile => write!(f, "`cluster create`"),
            Self::UnnamedFleet => write!(f, "a file without a fleetName"),
            Self::Fleet(name) => write!(f, "fleet {name}"),
            Self::Group(name) => write!(f, "group {name}"),
        }
    }
}
