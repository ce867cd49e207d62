//! What a plan means, in the user's words: the part of it that is shown, asked about and agreed.

mod words;

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{
    api::{Meta, Scale, hive::PowerState},
    cluster::{ClusterId, ClusterKind, conduct::Fate},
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
                ClusterKind::BareMetal => "bare-metal cluster",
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
    /// Any other change in the size of a pool of machines. `from` is `None` for a new pool.
    Resize {
        pool: String,
        from: Option<Scale>,
        to: Scale,
    },
    /// The labels or taints of a pool's nodes change.
    Mark {
        pool: String,
    },
    ReplaceMachines {
        pool: String,
        because: String,
    },
    RemovePool(String),
    AddHosts(Vec<String>),
    /// A key of the entry gets this value, or is dropped.
    Set {
        key: String,
        to: Option<String>,
    },
    /// Its objects of this kind get their patch.
    Patch(String),
    /// These claims get a shorter life than they had. `None` if the hub does not tell which.
    EndClaims(Option<Vec<String>>),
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
    /// From the API server at this address.
    Import(String),
    /// A cluster that was detached comes back.
    Attach,
    /// The Argo CD in this namespace gets the group's clusters.
    Register(String),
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
            ReplaceMachines { .. } | RemovePool(_) | EndClaims(_) => Weight::Destroys,
            Resize {
                from: Some(from),
                to,
                ..
            } if to.most() < from.most() => Weight::Destroys,
            Resize { .. } | AddHosts(_) | Import(_) | Attach => Weight::Adds,
            Register(_) => Weight::Asks,
            Mark { .. } | Set { .. } | Patch(_) => Weight::Changes,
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
