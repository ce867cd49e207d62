//! How a group's clusters get their applications: from an Argo CD on the hub, or from the Helm chart.

use serde::Deserialize;
use serde_json::Value;

use super::{
    remarks::Remarks,
    site::{Context, Credentials},
};
use crate::{
    api::{Live, Object, Policy, Query, Read, Snapshot, kinds},
    cluster::{Group, objects},
    plan::effect::{Consequence, Effect, Subject},
};

/// The Policy through which the chart gives a group its applications.
fn chart_policy(group: &Group) -> Query {
    Query::all(kinds::POLICY)
        .named(&format!("{}-clustergroup-policy", group.name))
        .metadata()
}

pub(super) fn reads(group: &Group, has_set: bool) -> Vec<Read> {
    let own = objects::group::gitops(group, has_set)
        .into_iter()
        .map(|it| it.id);
    let home = group
        .argo_namespace
        .iter()
        .map(|it| kinds::NAMESPACE.named(it));
    let mut reads: Vec<_> = own.chain(home).map(Read::Object).collect();
    if group.helm_overrides.is_some() {
        reads.extend([chart_policy(group).into(), kinds::ARGO_APPLICATION.into()]);
    }
    reads
}

pub(super) fn objects(
    context: &Context,
    group: &Group,
    has_set: bool,
    remarks: &mut Remarks,
) -> Vec<Object> {
    let site = &context.site;
    note_unserved_overrides(context, group, remarks);
    let objects = objects::group::gitops(group, has_set);
    let (Some(namespace), Some(registration)) = (&group.argo_namespace, objects.last()) else {
        return objects;
    };
    let home = Object::namespace(namespace).policy(Policy::Seed);
    match site.credentials {
        Credentials::Required if site.hub.is_absent(&home.id) => {
            remarks.refusals.push(group.origin.finding(
                format!("this hub has no namespace {namespace}, and so no Argo CD there"),
                "Install OpenShift GitOps first, or mend `gitops.argoNamespace`.",
            ))
        }
        Credentials::Optional => drop(remarks.shared.insert(home.id.clone(), home)),
        Credentials::Required | Credentials::Withheld => {}
    }
    if site.hub.live(&registration.id).is_none() {
        let consequence = Consequence::Register(namespace.clone());
        remarks.effects.push(Effect::new(
            Subject::Group(group.name.clone()),
            None,
            consequence,
        ));
    }
    objects
}

fn note_unserved_overrides(context: &Context, group: &Group, remarks: &mut Remarks) {
    let (site, policy) = (&context.site, chart_policy(group));
    let is_known = site.credentials != Credentials::Withheld && site.hub.has_listed(&policy);
    let is_served = || {
        !site.hub.namesakes(kinds::POLICY, &policy.name).is_empty()
            || chart_application(site.hub).is_some()
    };
    if let Some(origin) = group
        .helm_overrides
        .as_ref()
        .filter(|_| is_known && !is_served())
    {
        remarks.notices.push(origin.finding(
            format!("nothing on this hub reads the `helmOverrides` of {}, so its applications will not arrive", group.name),
            "Run the Validated Patterns ACM chart, or state `gitops` and deploy them with an ApplicationSet.",
        ));
    }
}

/// The Argo CD Application that runs the Validated Patterns ACM chart.
pub(super) fn chart_application(hub: &Snapshot) -> Option<&Live> {
    hub.all_live(kinds::ARGO_APPLICATION)
        .find(|it| runs_chart(it))
}

fn runs_chart(application: &Live) -> bool {
    #[derive(Default, Deserialize)]
    #[serde(default)]
    struct Source {
        chart: String,
        path: String,
        #[serde(rename = "repoURL")]
        repository: String,
    }
    fn last(path: &str) -> &str {
        let path = path.trim_end_matches('/').trim_end_matches(".git");
        path.rsplit('/').next().unwrap_or(path)
    }
    let is_chart = |source: &Value| {
        let source = Source::deserialize(source).unwrap_or_default();
        [last(&source.chart), last(&source.path)].contains(&"acm")
            || last(&source.repository) == "acm-chart"
    };
    let spec = &application.to_json()["spec"];
    let sources = spec["sources"].as_array().into_iter().flatten();
    sources.chain([&spec["source"]]).any(is_chart)
}
