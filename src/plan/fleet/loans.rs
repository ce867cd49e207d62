//! The Secrets that an entry names beside its credential: whether they will do, and what changes
//! with them.

use super::{build::Build, logins, remarks::Remarks};
use crate::{
    api::{Object, hive::ClusterDeployment, kinds},
    cluster::objects::{SecretRole, loans::Purpose},
};

pub(super) fn hold(build: &Build, objects: &mut [Object], remarks: &mut Remarks) {
    let site = &build.context.site;
    for loan in build.entry.loans() {
        let source = loan.source.id(site.namespace);
        let deployment = build
            .hub()
            .get::<ClusterDeployment>(&build.id.namespace, &build.id.name);
        let is_past = loan.purpose == Purpose::SigningKey
            && deployment.is_some_and(ClusterDeployment::has_started);
        if is_past || build.keeps_its_secrets() {
            continue;
        }
        let verdict = logins::readable(site, &source).and_then(|it| Ok(loan.purpose.values(it)?));
        if let Err(problem) = verdict {
            let problem = format!("the Secret {} {problem}", source.path());
            logins::report_unusable(
                site,
                loan.source
                    .origin
                    .finding(problem, "Create it with `kubectl create secret generic`."),
                remarks,
            );
        }
        let copy = objects
            .iter_mut()
            .find(|it| it.id.kind == kinds::SECRET && it.id.name == loan.copy);
        if let Some(copy) = copy.filter(|_| loan.purpose == Purpose::BmcLogin) {
            let change =
                logins::hold_copy(build, copy, SecretRole::CloudLogin, &source.path(), remarks);
            if let Some(change) = change.filter(|_| build.live.is_some()) {
                remarks.add_once(build.effect(change));
            }
        }
    }
}
