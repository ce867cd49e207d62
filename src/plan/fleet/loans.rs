//! The Secrets that an entry names beside its credential: whether they will do, and what changes
//! with them.

use super::{build::Build, logins, remarks::Remarks};
use crate::{
    api::siteconfig::ClusterInstance,
    api::{Object, hive::ClusterDeployment, kinds},
    cluster::objects::{SecretRole, loans::Purpose},
    cluster::objects::{bmc_secret, loans::Loan},
};

pub(super) fn hold(build: &Build, objects: &mut Vec<Object>, remarks: &mut Remarks) {
    let site = &build.context.site;
    for loan in build.entry.loans() {
        let source = loan.source.id(site.namespace);
        let deployment = build
            .hub()
            .get::<ClusterDeployment>(&build.id.namespace, &build.id.name);
        let is_past = loan.purpose == Purpose::SigningKey
            && deployment.is_some_and(ClusterDeployment::has_started);
        if is_past || (build.keeps_its_secrets() && loan.purpose == Purpose::SigningKey) {
            continue;
        }
        let name = in_use(build, &loan).unwrap_or(&loan.copy);
        if kinds::SECRET.id(&build.id.namespace, name) == source {
            objects.retain(|it| it.id.kind != kinds::SECRET || it.id.name != loan.copy);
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
            copy.rename(name);
            let change =
                logins::hold_copy(build, copy, SecretRole::CloudLogin, &source.path(), remarks);
            if let Some(change) = change.filter(|_| build.live.is_some()) {
                remarks.add_once(build.effect(change));
            }
        }
    }
}

/// The Secret that the host of an adopted cluster refers to.
fn in_use<'a>(build: &Build<'a, '_>, loan: &Loan) -> Option<&'a str> {
    let instance = build
        .hub()
        .get::<ClusterInstance>(&build.id.namespace, &build.id.name)?;
    let node = instance
        .spec
        .nodes
        .iter()
        .find(|it| bmc_secret(&build.id.name, &it.host_name) == loan.copy)?;
    node.bmc_credentials_name.get()
}
