//! Telling a cluster whose name has changed in the file from one that is really new.

use std::collections::{HashMap, VecDeque};

use crate::{
    api::labels,
    cluster::{ClusterId, ClusterKind},
};

/// Something that a cluster keeps through a renaming.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Look {
    /// Its name without its group's, which it keeps when the group is renamed.
    Stem(ClusterKind, String),
    /// Its group with its cloud and region, or a claim's pool, which it keeps when it is renamed.
    Place(ClusterKind, [String; 3]),
}

/// A cluster's looks, the more telling one first.
type Looks = [Look; 2];

impl Look {
    pub fn of<'a>(id: &ClusterId, group: &str, label: impl Fn(&str) -> Option<&'a str>) -> Looks {
        let stem = id.name.strip_suffix(&format!("-{group}"));
        let (kind, keys) = match id.kind {
            ClusterKind::Claim => (id.kind, [labels::ENTRY; 2]),
            // All that the user may see of a cluster can be its ManagedCluster.
            ClusterKind::Imported => (ClusterKind::Deployment, ["cloud", "region"]),
            kind => (kind, ["cloud", "region"]),
        };
        let [first, second] = keys.map(|key| label(key).unwrap_or_default());
        [
            Self::Stem(kind, stem.unwrap_or(&id.name).into()),
            Self::Place(kind, [group, first, second].map(Into::into)),
        ]
    }
}

/// Matches new clusters with old ones that look alike, each at most once.
pub(super) fn pair<N, O>(mut new: Vec<(Looks, N)>, old: Vec<(Looks, O)>) -> Vec<(N, O)> {
    let (old_looks, mut old): (Vec<_>, Vec<_>) = old.into_iter().map(|(a, b)| (a, Some(b))).unzip();
    let mut pairs = Vec::new();
    for round in 0..2 {
        let mut waiting = HashMap::<&Look, VecDeque<usize>>::new();
        for (index, looks) in old_looks.iter().enumerate() {
            if old[index].is_some() {
                waiting.entry(&looks[round]).or_default().push_back(index);
            }
        }
        for (looks, cluster) in std::mem::take(&mut new) {
            let index = waiting.get_mut(&looks[round]).and_then(VecDeque::pop_front);
            match index.and_then(|index| old[index].take()) {
                Some(old) => pairs.push((cluster, old)),
                None => new.push((looks, cluster)),
            }
        }
    }
    pairs
}

pub(super) fn remedy(old: &ClusterId) -> String {
    match old.kind {
        ClusterKind::Pool | ClusterKind::Claim => {
            "To keep the old one, put back its name and its group's.".into()
        }
        _ => format!(
            "To keep the old one, set `clusterName: {}` in the entry.",
            old.name
        ),
    }
}
