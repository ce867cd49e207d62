//! How each consequence is put to the user.

use std::fmt;

use super::{Consequence, Effect, Holder};
use crate::{
    api::{Scale, hive::PowerState},
    cluster::conduct::Fate,
    text::{count, some_of},
};

impl fmt::Display for Effect {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}: {}", self.subject, self.consequence)
    }
}

/// Follows the subject and a colon.
impl fmt::Display for Consequence {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let text = match self {
            Self::Create { place, .. } => format!("new {place}").trim_end().into(),
            Self::Rebuild(_) => {
                "looks like an unlisted one renamed, and is built from nothing".into()
            }
            Self::CreateBesideChart(application) => format!(
                "Argo CD runs the ACM chart ({application}), which builds its own copy of every \
                 entry in the file that it reads"
            ),
            Self::Remove {
                fate,
                namespace,
                is_foreign,
            } => removal(fate, namespace, *is_foreign),
            Self::Clear => "remove what is left of it".into(),
            Self::Drop(part) => format!("remove {part}"),
            Self::Disband(objects) => format!("delete its {}", objects.join(", ")),
            Self::Take(holder) => format!("take over from {holder}"),
            Self::Move { from, to, stays_in } => {
                movement(from.as_deref(), to.as_deref(), stays_in.as_deref())
            }
            Self::Confine(zones) => format!(
                "keep its workers to {}, since its other zones cannot start them",
                zones.join(", ")
            ),
            Self::Scale { from, to } => format!("workers {from} → {to}"),
            Self::ReplaceWorkers { because } => {
                format!("every worker replaced, because its {because} changes")
            }
            Self::Resize { pool, from, to } => resizing(pool, *from, *to),
            Self::Mark { pool } => format!(
                "new labels and taints for {}, on the machines made from now on",
                machines_of(pool)
            ),
            Self::ReplaceMachines { pool, because } => {
                format!("every machine of pool {pool} replaced, because its {because} changes")
            }
            Self::RemovePool(pool) => format!("remove machine pool {pool}, with its machines"),
            Self::AddHosts(hosts) => format!("wipe and add the workers {}", some_of(hosts)),
            Self::Set { key, to: Some(to) } => format!("{key} becomes {to}"),
            Self::Set { key, to: None } => format!("{key} is dropped"),
            Self::Patch(kind) => format!("patch its {kind}"),
            Self::EndClaims(claims) => format!(
                "its claimLifetime ends {}, and destroys their clusters",
                claims
                    .as_ref()
                    .map_or("any claims that it has".into(), |it| format!(
                        "the claims {}",
                        some_of(it)
                    ))
            ),
            Self::Spares { from, to } => format!("spares {from} → {to}"),
            Self::ReplaceSpares { spares, because } => {
                format!(
                    "{} replaced, because its {because} changes",
                    count(spares, "spare")
                )
            }
            Self::SwitchLogin { from, to } => match from {
                Some(from) => format!("login {from} → {to}"),
                None => format!("login changes, to {to}"),
            },
            Self::Rotate(credential) => format!("gets the new values of {credential}"),
            Self::Relabel(labels) => format!("labels {}", labels.join(" ")),
            Self::Update(kinds) => format!("update its {}", kinds.join(", ")),
            Self::Upgrade { from, to } => {
                format!("upgrade {from} → {to} is asked for, and left to `upgrade run`")
            }
            Self::Offer(image_sets) => format!("gets the image sets {}", some_of(image_sets)),
            Self::Import(server) => {
                format!("import from {server}, which installs ACM's agent there")
            }
            Self::Attach => "attach to the hub again".into(),
            Self::Register(namespace) => {
                format!("give the Argo CD in namespace {namespace} full access to its clusters")
            }
            Self::Power(PowerState::Running) => "resume".into(),
            Self::Power(PowerState::Hibernating) => "hibernate".into(),
            Self::InstallAcm(objects) => format!(
                "install Red Hat ACM, which takes about ten minutes{}",
                listing(", with", objects)
            ),
            Self::ReplaceCredential(lost) => {
                let loses = listing(", and lose its", lost);
                format!("replace it{loses}; clusters get its new values at their next apply")
            }
            Self::Grant { who, role, opens } => {
                format!("give {who} the {role} role. {}", opens.join(" "))
            }
            Self::Revoke { who, bindings } => {
                format!("end the access of {who}{}", listing(", in", bindings))
            }
            Self::Bind {
                namespace,
                clusters,
            } => format!(
                "let Placements in namespace {namespace} select its clusters{}",
                listing(":", clusters)
            ),
            Self::Unbind {
                namespace,
                clusters,
            } => format!(
                "make the Placements in namespace {namespace} drop its clusters{}",
                listing(":", clusters)
            ),
            Self::DeleteSet(held) => {
                format!(
                    "delete{}",
                    listing(", and end the access that it gives to", held)
                )
            }
        };
        f.write_str(&text)
    }
}

fn machines_of(pool: &str) -> String {
    match pool {
        "worker" => "workers".into(),
        pool => format!("machine pool {pool}"),
    }
}

fn resizing(pool: &str, from: Option<Scale>, to: Scale) -> String {
    match from {
        Some(from) => format!("{} {from} → {to}", machines_of(pool)),
        None => format!("new {} ({to})", machines_of(pool)),
    }
}

/// The items behind `lead`, if there are any.
fn listing(lead: &str, items: &[String]) -> String {
    match items {
        [] => String::new(),
        items => format!("{lead} {}", some_of(items)),
    }
}

fn removal(fate: &Fate, namespace: &str, is_foreign: bool) -> String {
    let what = match fate {
        Fate::Destroyed => "destroy, with all its data".into(),
        Fate::DestroyedAsGuest => "destroy, and leave the infrastructure that it was given".into(),
        Fate::Forgotten => {
            "forget; it has preserveOnDelete, so its cloud resources stay, and cost".into()
        }
        Fate::Abandoned => "delete; its hosts are not wiped, and may keep running".into(),
        Fate::Detached => return "detach from the hub; if it exists, it keeps running".into(),
        Fate::Withdrawn => "withdraw; it has no cluster yet".into(),
        Fate::Released(cluster) => {
            format!("delete, and destroy its cluster {cluster} with all its data")
        }
        Fate::Dissolved(spares) => format!("delete, and destroy its {}", count(spares, "spare")),
    };
    let place = match namespace {
        "" => String::new(),
        namespace => format!("; it is in namespace {namespace}"),
    };
    let foreign = if is_foreign { "; it is not ours" } else { "" };
    format!("{what}{place}{foreign}")
}

fn movement(from: Option<&str>, to: Option<&str>, stays_in: Option<&str>) -> String {
    let what = match (from, to) {
        (Some(from), Some(to)) => format!("move from set {from} to set {to}"),
        (None, Some(to)) => format!("add to set {to}"),
        (Some(from), None) => format!("take out of set {from}, back to default"),
        (None, None) => "leave in no set".into(),
    };
    match stays_in {
        None => format!("{what}, which changes who can reach it"),
        Some(namespace) => format!(
            "{what}; it stays in namespace {namespace}, and whoever may read Secrets there, as \
             the admins of a set with a pool in it may, keeps its kubeconfig"
        ),
    }
}

impl fmt::Display for Holder {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::AnotherTool => write!(f, "the tool that made it"),
            Self::NoFile => write!(f, "`cluster create`"),
            Self::UnnamedFleet => write!(f, "a file without a fleetName"),
            Self::Fleet(name) => write!(f, "fleet {name}"),
            Self::Group(name) => write!(f, "group {name}"),
        }
    }
}
