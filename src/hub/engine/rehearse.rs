//! Having the server judge a plan's writes, without storing any.

use std::collections::{HashMap, HashSet};

use sha2::{Digest, Sha256};

use super::send::{Condition, is_about_the_object, refused};
use crate::{
    api::{Id, Live, hive::INSTALL_CONFIG_KEY, kinds, labels},
    error::{Error, Finding, Result},
    hub::Hub,
    manifests::order,
    plan::{Action, Step, Write},
    text::{count, some_of},
};

#[derive(Default)]
pub struct Rehearsal {
    /// What the server would make of each object that is there already.
    pub updated: HashMap<Id, Live>,
    /// The notice that names what it could not judge.
    pub undecided: Option<Finding>,
}

enum Ruling {
    Accepted(Option<Live>),
    Rejected(Finding),
    Undecided,
}

impl Hub {
    /// Fails with every object that the server would refuse, and tells which it could not judge.
    pub async fn rehearse<'a>(&self, writes: impl Iterator<Item = &'a Step>) -> Result<Rehearsal> {
        let writes: Vec<_> = writes.collect();
        let pending: HashMap<_, _> = writes.iter().map(|step| (&step.id, step.action)).collect();
        let judge = async |alike: Vec<&'a Step>| Ok((self.rule(alike[0], &pending).await?, alike));
        let (mut rehearsal, mut rejected, mut undecided) =
            (Rehearsal::default(), Vec::new(), Vec::new());
        for (ruling, alike) in self.each(grouped(&writes), &judge).await? {
            match ruling {
                Ruling::Accepted(live) => {
                    rehearsal
                        .updated
                        .extend(live.map(|live| (alike[0].id.clone(), live)));
                }
                Ruling::Rejected(mut finding) => {
                    if alike.len() > 1 {
                        finding.problem += &format!(" (and {} more like it)", alike.len() - 1);
                    }
                    rejected.push(finding);
                }
                Ruling::Undecided => undecided.extend(alike.iter().map(|step| &step.id)),
            }
        }
        if !undecided.is_empty() {
            undecided.sort();
            let problem = format!(
                "the hub could not judge {}, for want of a right, a namespace or a CRD: {}",
                count(undecided.len(), "object"),
                some_of(undecided)
            );
            self.events.notice(&*problem);
            rehearsal.undecided = Some(Finding::new(problem, ""));
        }
        Error::unless_allowed(rejected).map(|()| rehearsal)
    }

    /// An object whose namespace is yet to come is judged in the working namespace.
    async fn rule(&self, step: &Step, pending: &HashMap<&Id, Action>) -> Result<Ruling> {
        if let Some(Write::Replace(_)) = step.write {
            return Ok(Ruling::Undecided);
        }
        let home = step.id.home();
        let stands_in = home.is_some_and(|home| pending.get(&home) == Some(&Action::Created));
        let (id, condition) = match stands_in {
            true => (
                step.id.kind.id(&self.namespace, &step.id.name),
                Condition::Absent,
            ),
            false => (step.id.clone(), Condition::Nothing),
        };
        let error = match self.write_step(step, &id, condition, true).await {
            Ok(live) => return Ok(Ruling::Accepted(live.filter(|_| step.prior.is_some()))),
            Err(error) if is_about_the_object(&error) => error,
            Err(error) => return Err(error),
        };
        let mut foundations = order::foundations(&step.id);
        let awaits_crd = foundations.any(|it| it.kind == kinds::CRD && pending.contains_key(&it));
        let awaits_others = step.after.iter().any(|id| pending.contains_key(id));
        let is_circumstantial = (error.is_forbidden() && (stands_in || awaits_others))
            || (error.is_conflict() && stands_in)
            || error.is_not_found()
            || is_about_rights(&error);
        Ok(match awaits_crd || is_circumstantial {
            true => Ruling::Undecided,
            false => Ruling::Rejected(refused(step, error)),
        })
    }
}

/// Admission says "forbidden" too, and only the authorizer's wording tells the two apart.
fn is_about_rights(error: &Error) -> bool {
    let verbs = ["cannot patch resource", "cannot create resource"];
    error.is_forbidden() && verbs.iter().any(|verb| error.to_string().contains(verb))
}

/// New objects that differ only in the name of their cluster are judged as one.
fn grouped<'a>(writes: &[&'a Step]) -> Vec<Vec<&'a Step>> {
    let (mut groups, mut index_of) = (Vec::<Vec<_>>::new(), HashMap::new());
    let mut seen = HashSet::new();
    for step in writes.iter().copied().filter(|step| seen.insert(&step.id)) {
        let index = match likeness(step) {
            Some(likeness) => *index_of.entry(likeness).or_insert(groups.len()),
            None => groups.len(),
        };
        match groups.get_mut(index) {
            Some(group) => group.push(step),
            None => groups.push(vec![step]),
        }
    }
    groups
}

fn likeness(step: &Step) -> Option<Vec<u8>> {
    let owner = step.owner.as_ref().filter(|_| step.prior.is_none())?;
    let applied = step.applied()?;
    let mut body = applied.body();
    body["metadata"]["annotations"][applied.source.hash_key()].take();
    // The settings' digests and an install-config hold the name too, and the server reads neither.
    body["metadata"]["annotations"][labels::INSTALLED_WITH].take();
    body["data"][INSTALL_CONFIG_KEY].take();
    let stand_in = "\0".repeat(owner.name.len());
    Some(Sha256::digest(body.to_string().replace(&owner.name, &stand_in)).to_vec())
}
