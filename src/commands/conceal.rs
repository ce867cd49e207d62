//! Hiding the values of a cluster's Secrets in what the hub says about it.

use std::{
    collections::{BTreeSet, HashMap},
    time::Duration,
};

use itertools::Itertools;
use serde_json::Value;

use crate::{
    api::{Id, kinds, labels},
    cluster::{ClusterKind, Row},
    error::{Error, Result, unless_forbidden},
    hub::{Hub, after},
    plan::{Plan, Removal},
    redact::Redactor,
};

/// How long reading Secrets may take once the deadline has passed.
const AFTER_TIMEOUT: Duration = Duration::from_secs(10);

/// Knows the Secrets that a cluster, pool or claim refers to, as far as the user may read them.
pub async fn redactor(hub: &Hub, owner: &Id) -> Result<Redactor> {
    let mut redactor = Redactor::default();
    if owner.kind == kinds::MANAGED_CLUSTER {
        return Ok(redactor);
    }
    let mut object = readable(hub, owner.clone()).await?;
    if owner.kind == kinds::CLUSTER_CLAIM {
        let cluster = object["spec"]["namespace"].as_str().unwrap_or_default();
        if !labels::is_dns_label(cluster) {
            return Ok(redactor);
        }
        object = readable(hub, kinds::CLUSTER_DEPLOYMENT.named(cluster)).await?;
    }
    let mut names = BTreeSet::new();
    find_references(&object["spec"], &mut names);
    let namespace = object["metadata"]["namespace"].as_str().unwrap_or_default();
    let ids: Vec<Id> = names
        .into_iter()
        .map(|name| kinds::SECRET.id(namespace, name))
        .collect();
    for secret in hub.each(ids, |id| readable(hub, id)).await? {
        redactor.learn(&secret);
    }
    Ok(redactor)
}

/// `result`, with the credentials of `owner` hidden if it is an error, which may quote the hub.
pub async fn in_error<T>(hub: &Hub, owner: &Id, result: Result<T>) -> Result<T> {
    let Err(Error::Failed(mut findings)) = result else {
        return result;
    };
    let redactor = redactor(hub, owner).await?;
    for finding in &mut findings {
        finding.problem = redactor.redact(&finding.problem);
    }
    Err(Error::Failed(findings))
}

/// `result`, with credentials hidden if it is a timeout that quotes why removals are held up.
pub async fn in_timeout<T>(hub: &Hub, plan: &Plan, result: Result<T>) -> Result<T> {
    let Err(Error::TimedOut(mut finding)) = result else {
        return result;
    };
    let hub = &hub.until(after(AFTER_TIMEOUT));
    let awaited = plan.removals.iter().flat_map(Removal::awaits);
    for id in awaited.map(|target| &target.id).unique() {
        if ClusterKind::of(id.kind).is_some() && finding.problem.contains(&format!("{id}: ")) {
            finding.problem = redactor(hub, id).await?.redact(&finding.problem);
        }
    }
    Err(Error::TimedOut(finding))
}

/// Null if it is absent, or not for this user to read.
async fn readable(hub: &Hub, id: Id) -> Result<Value> {
    let live = unless_forbidden(hub.get_live(&id).await)?.flatten();
    Ok(live.map(|live| live.to_json()).unwrap_or_default())
}

/// Hive and HyperShift refer to a Secret as `{name: ...}`, under a key that says what it holds.
fn find_references<'a>(spec: &'a Value, names: &mut BTreeSet<&'a str>) {
    for item in spec.as_array().into_iter().flatten() {
        find_references(item, names);
    }
    for (key, value) in spec.as_object().into_iter().flatten() {
        let is_reference = [
            "Secret",
            "credentials",
            "Credentials",
            "sshKey",
            "SigningKey",
        ]
        .iter()
        .any(|word| key.contains(word));
        match value["name"].as_str() {
            Some(name) if is_reference && labels::is_dns_name(name) => drop(names.insert(name)),
            _ => find_references(value, names),
        }
    }
}

/// Hides credentials in the causes of rows.
///
/// Thousands of clusters may have the same cause but for their names. If it holds no credential of
/// one of them, it holds none at all, so they cost a few requests, once.
#[derive(Default)]
pub struct Causes {
    by_wording: HashMap<String, Redactor>,
    by_cause: HashMap<String, Redactor>,
}

impl Causes {
    pub async fn conceal(&mut self, hub: &Hub, rows: &mut [Row]) -> Result<()> {
        let wording = |row: &Row| row.verdict.cause.replace(&row.name, "");
        let with_cause = || rows.iter().filter(|row| !row.verdict.cause.is_empty());
        let samples = with_cause().map(|row| (wording(row), row)).collect();
        refresh(hub, &mut self.by_wording, samples).await?;

        let mut telling = HashMap::new();
        for row in with_cause() {
            let of_sample = self.by_wording.get(&wording(row));
            if of_sample.is_some_and(|redactor| !redactor.is_empty()) {
                telling.insert(row.verdict.cause.clone(), row);
            }
        }
        refresh(hub, &mut self.by_cause, telling).await?;
        for row in rows {
            if let Some(redactor) = self.by_cause.get(&row.verdict.cause) {
                row.verdict.cause = redactor.redact(&row.verdict.cause);
            }
        }
        Ok(())
    }
}

/// Makes `known` hold, for just the keys of `rows`, the credentials that each one's cause quotes.
async fn refresh(
    hub: &Hub,
    known: &mut HashMap<String, Redactor>,
    rows: HashMap<String, &Row>,
) -> Result<()> {
    known.retain(|key, _| rows.contains_key(key));
    let mut unknown = Vec::new();
    for (key, row) in rows {
        if !known.contains_key(&key) {
            unknown.push((key, row.id.object(), row.verdict.cause.clone()));
        }
    }
    let learn = |(key, owner, cause): (String, Id, String)| async move {
        Ok((key, redactor(hub, &owner).await?.narrowed_to(&cause)))
    };
    known.extend(hub.each(unknown, learn).await?);
    Ok(())
}
