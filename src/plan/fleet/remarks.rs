//! What planning finds, beside the objects.

use std::collections::{BTreeMap, BTreeSet};

use crate::{
    api::{
        Id, Kind, Object,
        release::{Release, Version, Wanted},
    },
    cluster::{ClusterId, Totals},
    error::{COMMAND, Error, Finding, Origin, Result},
    plan::effect::Effect,
    text::some_of,
};

/// Of notices with one remedy, this many are shown.
const MOST_ALIKE: usize = 8;

#[derive(Default)]
pub(super) struct Remarks {
    /// The input is at odds with the hub.
    pub errors: Vec<Finding>,
    /// The hub lacks something, or holds something that is in the way.
    pub refusals: Vec<Finding>,
    pub notices: Vec<Finding>,
    pub effects: Vec<Effect>,
    /// The sets that a cluster would join or leave.
    pub joins: BTreeSet<String>,
    pub totals: Totals,
    pub targets: Vec<ClusterId>,
    /// Entries and claims that exist and are not ours.
    pub left_out: usize,
    /// ExternalSecrets whose Secret gets another source, and stays.
    pub superseded: Vec<Id>,
    /// Install-configs that no pool refers to any more.
    pub outdated: Vec<Id>,
    /// What several entries may need, and none owns.
    pub shared: BTreeMap<Id, Object>,
    /// Secrets that were not built because they would hold a credential.
    pub withheld: Vec<Id>,
    pub keyless: Vec<String>,
    /// The kinds of wanted objects that the hub does not serve.
    pub unserved: BTreeSet<Kind>,
    /// Those that need an image set of ours, by its name.
    pub releases: BTreeMap<String, Release>,
    pub off_version: Vec<OffVersion>,
}

/// A cluster that runs another version than its entry states.
pub(super) struct OffVersion {
    pub name: String,
    pub running: Version,
    pub stated: Wanted,
    pub origin: Origin,
}

impl Remarks {
    pub fn absorb(&mut self, other: Self) {
        self.errors.extend(other.errors);
        self.refusals.extend(other.refusals);
        self.notices.extend(other.notices);
        self.effects.extend(other.effects);
        self.joins.extend(other.joins);
        self.totals.absorb(other.totals);
        self.targets.extend(other.targets);
        self.left_out += other.left_out;
        self.superseded.extend(other.superseded);
        self.outdated.extend(other.outdated);
        self.shared.extend(other.shared);
        self.withheld.extend(other.withheld);
        self.keyless.extend(other.keyless);
        self.unserved.extend(other.unserved);
        self.releases.extend(other.releases);
        self.off_version.extend(other.off_version);
    }

    /// The effects of one entry lie together, at the end.
    pub fn add_once(&mut self, effect: Effect) {
        let mut its_own = self
            .effects
            .iter()
            .rev()
            .take_while(|it| it.subject == effect.subject);
        if !its_own.any(|it| *it == effect) {
            self.effects.push(effect);
        }
    }

    /// A refusal that has no line of its own gets that of `origin`.
    pub fn refuse(&mut self, origin: &Origin, mut refusal: Finding) {
        refusal.origin.get_or_insert_with(|| origin.clone());
        self.refusals.push(refusal);
    }

    /// Fails with all problems as one error, which is bad input if any of them is.
    pub fn verdict(&mut self) -> Result<()> {
        let refusals = std::mem::take(&mut self.refusals);
        if self.errors.is_empty() {
            return Error::unless_allowed(refusals);
        }
        Error::unless_sound([std::mem::take(&mut self.errors), refusals].concat())
    }

    pub fn take_notices(&mut self) -> Vec<Finding> {
        let mut notices = std::mem::take(&mut self.notices);
        notices.extend(keyless_notice(&self.keyless));
        notices.extend(version_notices(&self.off_version));
        fold_alike(notices)
    }
}

/// In order, and with few of those that have one remedy, so that a large fleet fills no screen.
pub fn fold_alike(mut notices: Vec<Finding>) -> Vec<Finding> {
    notices.sort();
    notices.dedup();
    let mut by_remedy = BTreeMap::<String, usize>::new();
    notices.retain(|notice| {
        let seen = by_remedy.entry(notice.remedy.clone()).or_default();
        *seen += 1;
        *seen <= MOST_ALIKE || notice.remedy.is_empty()
    });
    for (remedy, seen) in by_remedy {
        if seen > MOST_ALIKE && !remedy.is_empty() {
            let problem = format!("{} more notices have the same remedy", seen - MOST_ALIKE);
            notices.push(Finding::new(problem, remedy));
        }
    }
    notices
}

fn keyless_notice(entries: &[String]) -> Option<Finding> {
    if entries.is_empty() {
        return None;
    }
    Some(Finding::new(
        format!("the nodes of {} will have no SSH key", some_of(entries)),
        "To reach them, and to get the logs of a failed install, set `sshKey`.",
    ))
}

/// One for all clusters that run one version and should run another.
fn version_notices(clusters: &[OffVersion]) -> Vec<Finding> {
    let mut alike = BTreeMap::<_, Vec<&OffVersion>>::new();
    for cluster in clusters {
        let key = (&cluster.running, cluster.stated.to_string());
        alike.entry(key).or_default().push(cluster);
    }
    let notice = |clusters: Vec<&OffVersion>| {
        let OffVersion {
            name,
            running,
            stated,
            origin,
        } = clusters[0];
        let (verb, selection) = match clusters.len() {
            1 => ("stays", name.as_str()),
            _ => ("stay", "CLUSTER..."),
        };
        let remedy = match stated.precedes(&Wanted::Exact(running.clone())) {
            true => format!(
                "`{COMMAND} upgrade` is what changes a version; update the line when convenient."
            ),
            false => {
                format!("To change that, run `{COMMAND} upgrade run {selection} --to {stated}`.")
            }
        };
        let names = some_of(clusters.iter().map(|cluster| &cluster.name));
        origin.finding(
            format!("{names} {verb} at {running}, though the file says {stated}"),
            remedy,
        )
    };
    alike.into_values().map(notice).collect()
}
