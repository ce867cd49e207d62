//! From what a user typed to the one cluster that it means.

use std::{fmt, str::FromStr};

use itertools::Itertools;

use super::{
    ClusterId, ClusterKind,
    ClusterKind::{BareMetal, Claim, Deployment, Hosted, Imported, Pool},
    registration,
};
use crate::{
    api::{Query, Read, Snapshot, kinds, labels},
    error::{Error, Result},
};

/// Up to this many names are each asked for by name.
const FEW: usize = 8;
/// The kinds that have a ManagedCluster of their own name.
const REGISTERED: &[ClusterKind] = &[Deployment, Hosted, BareMetal, Imported];
const REGISTRATION_WORDS: [&str; 2] = ["managedcluster", "mcl"];
const WORDS: [(&[&str], &[ClusterKind]); 8] = [
    (&["clusterdeployment", "deployment", "cd"], &[Deployment]),
    (&["hostedcluster", "hosted", "hc"], &[Hosted]),
    (&["clusterinstance", "baremetal"], &[BareMetal]),
    (&["clusterpool", "pool", "cp"], &[Pool]),
    (&["clusterclaim", "claim"], &[Claim]),
    (&["imported"], &[Imported]),
    (&["cluster"], REGISTERED),
    (&REGISTRATION_WORDS, REGISTERED),
];

/// `NAME`, `KIND/NAME` or `KIND/NAMESPACE/NAME`.
#[derive(Clone, Debug)]
pub struct Reference {
    pub name: String,
    pub kinds: &'static [ClusterKind],
    pub namespace: Option<String>,
    /// Whether the kind was given as ManagedCluster, which stands for the cluster behind it.
    pub names_registration: bool,
    typed: String,
}

/// The working namespace.
#[derive(Clone, Copy, Debug)]
pub struct Scope<'a> {
    pub namespace: &'a str,
    /// Whether the user gave it with `-n`.
    pub is_stated: bool,
}

impl FromStr for Reference {
    type Err = String;

    fn from_str(typed: &str) -> Result<Self, String> {
        let (kind, namespace, name) = match typed.split('/').collect_vec()[..] {
            [name] => (None, None, name),
            [kind, name] => (Some(kind), None, name),
            [kind, namespace, name] => (Some(kind), Some(namespace), name),
            _ => return Err("write NAME, KIND/NAME or KIND/NAMESPACE/NAME".into()),
        };
        if !labels::is_dns_name(name) || !namespace.is_none_or(labels::is_dns_label) {
            return Err("names have lower-case letters, digits and dashes".into());
        }
        let word = kind.map(singular);
        let kinds = match word.as_deref() {
            Some(word) => kinds_called(word)?,
            None => &ClusterKind::ALL,
        };
        Ok(Self {
            name: name.into(),
            kinds,
            namespace: namespace.map(Into::into),
            names_registration: word.is_some_and(|word| REGISTRATION_WORDS.contains(&&*word)),
            typed: typed.into(),
        })
    }
}

/// As kubectl reads a kind: in any case, plural or not, with or without its group.
fn singular(kind: &str) -> String {
    let name = kind.split('.').next().unwrap_or_default().to_lowercase();
    name.strip_suffix('s').unwrap_or(&name).into()
}

fn kinds_called(word: &str) -> Result<&'static [ClusterKind], String> {
    let found = WORDS.iter().find(|(words, _)| words.contains(&word));
    found.map(|(_, kinds)| *kinds).ok_or_else(|| {
        let known = ClusterKind::ALL.map(|kind| kind.api().name).join(", ");
        format!("the kind is none of {known}")
    })
}

impl From<&ClusterId> for Reference {
    fn from(id: &ClusterId) -> Self {
        let index = ClusterKind::ALL.iter().position(|kind| *kind == id.kind);
        Self {
            name: id.name.clone(),
            kinds: index.map_or(&[], |index| &ClusterKind::ALL[index..=index]),
            namespace: Some(id.namespace.clone()).filter(|namespace| !namespace.is_empty()),
            names_registration: false,
            typed: id.to_string(),
        }
    }
}

impl fmt::Display for Reference {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.typed)
    }
}

impl Reference {
    /// Whatever has this name.
    pub fn named(name: &str) -> Self {
        Self {
            name: name.into(),
            kinds: &ClusterKind::ALL,
            namespace: None,
            names_registration: false,
            typed: name.into(),
        }
    }

    /// What resolving them needs next: every cluster of these names, whatever its kind.
    pub fn reads(references: &[Self], scope: Scope, hub: &Snapshot) -> Vec<Read> {
        Self::reads_among(&ClusterKind::ALL, references, scope, hub)
    }

    /// As [`Self::reads`], for some kinds only.
    pub fn reads_among(
        among: &[ClusterKind],
        references: &[Self],
        scope: Scope,
        hub: &Snapshot,
    ) -> Vec<Read> {
        let mut reads = Vec::new();
        for Self {
            name, namespace, ..
        } in references
        {
            reads.push(kinds::MANAGED_CLUSTER.named(name).into());
            for kind in among.iter().map(|it| it.api()).filter(|it| it.namespaced) {
                let filter = if references.len() <= FEW { name } else { "" };
                let everywhere = Query::all(kind).named(filter);
                if hub.is_denied(everywhere.clone()) {
                    let likely = [namespace.as_deref().unwrap_or(scope.namespace), name];
                    let likely = likely.into_iter().filter(|it| labels::is_dns_label(it));
                    reads.extend(likely.map(|namespace| kind.id(namespace, name).into()));
                } else {
                    reads.push(everywhere.into());
                }
            }
        }
        reads
    }

    /// Whether only a name was typed.
    pub fn is_bare(&self) -> bool {
        self.typed == self.name
    }

    /// Whether the cluster fits what was typed, wherever `-n` points.
    pub fn fits(&self, cluster: &ClusterId) -> bool {
        cluster.name == self.name
            && self.kinds.contains(&cluster.kind)
            && (self.namespace.as_ref()).is_none_or(|namespace| *namespace == cluster.namespace)
    }

    pub fn candidates(&self, hub: &Snapshot) -> Vec<ClusterId> {
        let mut candidates = namesakes(hub, &self.name);
        candidates.retain(|cluster| self.fits(cluster));
        if self.names_registration {
            candidates.retain(|cluster| registration::of(hub, cluster).is_some());
        }
        candidates
    }

    /// The one cluster that is meant, if there is any. Between several, nothing is guessed.
    pub fn resolve(&self, scope: Scope, hub: &Snapshot) -> Result<Option<ClusterId>> {
        self.choose(scope, self.candidates(hub))
    }

    /// As [`Self::resolve`], among clusters that fit.
    pub fn choose(&self, scope: Scope, mut meant: Vec<ClusterId>) -> Result<Option<ClusterId>> {
        drop_parts(&mut meant);
        meant.retain(|cluster| scope.admits(cluster));
        let is_here = |cluster: &ClusterId| scope.is_stated && cluster.namespace == scope.namespace;
        if meant.iter().any(is_here) {
            meant.retain(is_here);
        }
        if meant.len() > 1 {
            let problem = format!("`{self}` fits {}", meant.iter().join(" and "));
            let remedy = "Name the one that you mean in full, as it is written here.";
            return Err(Error::usage(problem, remedy));
        }
        Ok(meant.pop())
    }
}

impl Scope<'_> {
    /// A stated namespace excludes all others, except one that is named after its cluster.
    pub fn admits(self, cluster: &ClusterId) -> bool {
        !self.is_stated || cluster.namespace == self.namespace || cluster.has_own_namespace()
    }
}

/// Every cluster of this name.
pub fn namesakes(hub: &Snapshot, name: &str) -> Vec<ClusterId> {
    let mut clusters = Vec::new();
    for kind in ClusterKind::built() {
        let found = hub.namesakes(kind.api(), name).into_iter();
        clusters.extend(found.map(|live| kind.id_of(live)));
    }
    drop_parts(&mut clusters);

    let managed = hub.find(kinds::MANAGED_CLUSTER, "", name);
    let owner = managed.map(|managed| registration::owner(hub, managed));
    clusters.extend(owner.filter(|owner| owner.kind == Imported));
    clusters
}

fn drop_parts(namesakes: &mut Vec<ClusterId>) {
    let parts = namesakes.iter().filter_map(ClusterId::part).collect_vec();
    namesakes.retain(|cluster| parts.is_empty() || !parts.contains(&cluster.object()));
}

#[cfg(test)]
mod tests {
    use super::*;

    const HUB: &str = "
{kind: ClusterDeployment, metadata: {name: a, namespace: a}}
---
{kind: ManagedCluster, metadata: {name: a}}
---
{kind: ClusterClaim, metadata: {name: a, namespace: x}}
---
{kind: ClusterPool, metadata: {name: p, namespace: x}}
---
{kind: HostedCluster, metadata: {name: h, namespace: x}}
---
{kind: ClusterDeployment, metadata: {name: h, namespace: x-h}}
---
{kind: ManagedCluster, metadata: {name: i}}
";

    fn meant(typed: &str, stated: Option<&str>) -> String {
        let scope = Scope {
            namespace: stated.unwrap_or("x"),
            is_stated: stated.is_some(),
        };
        let reference: Reference = typed.parse().unwrap();
        match reference.resolve(scope, &Snapshot::of_whole_hub(HUB)) {
            Ok(cluster) => cluster.iter().join(""),
            Err(several) => format!("exit {}", several.exit_code()),
        }
    }

    #[test]
    fn a_name_stands_for_one_cluster_or_for_none() {
        for (typed, stated, expected) in [
            ("a", None, "exit 2"),
            ("a", Some("x"), "ClusterClaim/x/a"),
            ("a", Some("y"), "ClusterDeployment/a/a"),
            ("cluster/a", Some("x"), "ClusterDeployment/a/a"),
            (
                "ClusterClaims.hive.openshift.io/a",
                None,
                "ClusterClaim/x/a",
            ),
            ("claim/x/a", None, "ClusterClaim/x/a"),
            ("claim/y/a", None, ""),
            ("mcl/a", None, "ClusterDeployment/a/a"),
            ("imported/a", None, ""),
            ("p", None, "ClusterPool/x/p"),
            ("p", Some("y"), ""),
            ("h", None, "HostedCluster/x/h"),
            ("mcl/h", None, ""),
            ("i", Some("y"), "ManagedCluster/i"),
        ] {
            assert_eq!(meant(typed, stated), expected, "{typed} in {stated:?}");
        }
    }

    #[test]
    fn an_identity_stands_for_itself_alone() {
        let reference = Reference::from(&Claim.id("x", "a"));
        let fits = [Claim.id("x", "a"), Claim.id("y", "a"), Pool.id("x", "a")];
        assert_eq!(fits.map(|it| reference.fits(&it)), [true, false, false]);
    }

    #[test]
    fn only_names_and_known_kinds_are_taken() {
        for typed in ["", "A", "../a", "pod/a", "cd/a.b/c", "cd/a/b/c", "cd//a"] {
            assert!(typed.parse::<Reference>().is_err(), "{typed}");
        }
    }
}
