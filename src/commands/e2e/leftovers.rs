//! The names of e2e's clusters, and the clusters that earlier runs left.

use crate::{
    api::{Meta, Query, kinds, labels, templates::Topology},
    commands::{presence, presence::Whereabouts},
    error::{COMMAND, Result, unless_forbidden},
    hub::Hub,
    platform,
    values::e2e::Case,
};

const PREFIX: &str = "e2e-";
const HOSTED: &str = "-hosted";
const DIGITS: usize = 5;

pub fn new_name(case: &Case) -> String {
    let topology = if case.topology == Topology::Hosted {
        HOSTED
    } else {
        ""
    };
    let number = rand::random_range(0..1 << (4 * DIGITS));
    format!("{PREFIX}{}{topology}-{number:0DIGITS$x}", case.provider)
}

/// All that tells a cluster of release 0.1.0's e2e from our others.
fn is_named_like_ours(name: &str) -> bool {
    let Some((case, number)) = name
        .strip_prefix(PREFIX)
        .and_then(|rest| rest.rsplit_once('-'))
    else {
        return false;
    };
    let provider = case.strip_suffix(HOSTED).unwrap_or(case);
    platform::named(provider).is_some()
        && number.len() == DIGITS
        && number.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// Where the run that made the cluster is. `None` if no run of e2e made it.
fn maker(cluster: &Meta) -> Option<Whereabouts> {
    match cluster.label(labels::E2E_RUN) {
        Some(run) => Some(presence::of(run)),
        None if cluster.label(labels::GROUP).is_some() => None,
        None => is_named_like_ours(&cluster.name).then_some(Whereabouts::Unknown),
    }
}

/// Names each in a notice. None is deleted: its run may still be going, or someone may be looking
/// into it.
pub async fn announce(hub: &Hub) -> Result<()> {
    for kind in [kinds::CLUSTER_DEPLOYMENT, kinds::HOSTED_CLUSTER] {
        let ours = Query::all(kind).labelled(labels::MANAGED).metadata();
        let Some(clusters) = unless_forbidden(hub.list(ours).await)? else {
            hub.events.notice(format!(
                "you may not list {}, so those that earlier runs left are not known",
                kind.resource()
            ));
            continue;
        };
        for cluster in clusters
            .iter()
            .filter(|cluster| !cluster.meta.is_deleting())
        {
            let Meta {
                name, namespace, ..
            } = &cluster.meta;
            let delete = format!("delete it with `{COMMAND} cluster delete {name} -n {namespace}`");
            match maker(&cluster.meta) {
                Some(Whereabouts::Gone) => hub.events.notice(format!("an earlier e2e run left the cluster {name}: {delete}")),
                Some(Whereabouts::Unknown) => hub.events.notice(format!(
                    "the cluster {name} is from an earlier e2e run: unless that is still going, {delete}"
                )),
                Some(Whereabouts::Here) | None => {}
            }
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_name_that_e2e_would_give_is_taken_for_its_own() {
        let names = [
            "e2e-aws-0a1b2",
            "e2e-vsphere-hosted-fffff",
            "e2e-aws",
            "e2e-shop-0a1b2",
            "e2e-aws-stage",
            "aws-0a1b2",
        ];
        assert_eq!(
            names.map(is_named_like_ours),
            [true, true, false, false, false, false]
        );
    }
}
