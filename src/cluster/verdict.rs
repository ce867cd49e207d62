//! The state of a cluster, its cause, and what to do next.

use serde::Serialize;

use super::{ClusterId, ClusterKind};
use crate::{
    api::{Id, Meta, Snapshot, View},
    error::{COMMAND, Finding},
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum State {
    Ready,
    Pending,
    Installing,
    /// Held up by something that can be mended.
    Blocked,
    /// For good: it must be deleted and created again.
    Failed,
    Hibernating,
    Resuming,
    Upgrading,
    /// It was ready once, and the hub has lost touch with it.
    Unreachable,
    Deleting,
    /// One of its objects cannot be understood.
    Unknown,
    /// Only a watch shows it.
    Deleted,
}

/// A state with its explanation.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Verdict {
    pub state: State,
    pub cause: String,
    pub next: String,
}

impl State {
    /// Whether it needs someone to look at it.
    pub fn is_trouble(self) -> bool {
        matches!(
            self,
            Self::Blocked | Self::Failed | Self::Unreachable | Self::Unknown
        )
    }

    pub fn plain(self) -> Verdict {
        self.because("")
    }

    pub(super) fn because(self, cause: impl Into<String>) -> Verdict {
        Verdict {
            state: self,
            cause: cause.into(),
            next: String::new(),
        }
    }
}

impl From<Finding> for Verdict {
    fn from(flaw: Finding) -> Self {
        State::Unknown.because(flaw.problem).then(flaw.remedy)
    }
}

impl Verdict {
    pub(super) fn then(self, next: impl Into<String>) -> Self {
        Self {
            next: next.into(),
            ..self
        }
    }

    pub(super) fn then_run(self, verb: &str, cluster: &str) -> Self {
        self.then(format!("{COMMAND} cluster {verb} {cluster}"))
    }
}

/// One line of `status`.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Row {
    #[serde(skip)]
    pub id: ClusterId,
    pub kind: &'static str,
    /// Our word for its kind.
    #[serde(skip)]
    pub word: &'static str,
    pub name: String,
    pub namespace: String,
    #[serde(flatten)]
    pub verdict: Verdict,
    pub version: String,
    /// As the cluster reports it.
    pub kubernetes: String,
    pub set: String,
    pub platform: String,
    /// Whether we created or adopted it.
    pub managed: bool,
    /// The end of the installer's log, after a failure.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub log: Vec<String>,
}

impl Row {
    pub(super) fn new(kind: ClusterKind, meta: &Meta, verdict: Verdict) -> Self {
        Self {
            id: kind.id(&meta.namespace, &meta.name),
            kind: kind.api().name,
            word: kind.word(),
            name: meta.name.clone(),
            namespace: meta.namespace.clone(),
            verdict,
            version: String::new(),
            kubernetes: String::new(),
            set: meta.cluster_set().unwrap_or_default().into(),
            platform: String::new(),
            managed: meta.is_ours(),
            log: Vec::new(),
        }
    }
}

/// Blocked, if one of the Secrets is known to be missing.
pub(super) fn late_secret(hub: &Snapshot, needed: Vec<Id>) -> Option<Verdict> {
    let secret = needed.into_iter().find(|secret| hub.is_absent(secret))?;
    let verdict = State::Blocked.because(format!("waiting for Secret {}", secret.name));
    Some(verdict.then(format!(
        "kubectl describe externalsecret -n {} {}",
        secret.namespace, secret.name
    )))
}

/// For an object that is there, and whose view is not.
pub(super) fn unknown<T: View>(hub: &Snapshot, meta: &Meta) -> Verdict {
    match hub.known::<T>(&meta.namespace, &meta.name) {
        Err(flaw) => flaw.into(),
        Ok(_) => State::Unknown.plain(),
    }
}
