use clap::{Args, Subcommand};
use strum::VariantArray;

use super::{
    flags,
    flags::{Reporting, Writing, one_of},
    help::examples,
    session::Session,
};
use crate::{
    cluster::Reference,
    commands::clusterset,
    error::{Error, Result},
    plan::sets::grants::{Role, Subject},
};

/// Group clusters into sets, and share them
#[derive(Subcommand)]
#[command(after_help = examples(&["clusterset list"]))]
pub enum ClusterSet {
    /// List the sets that you may see, with their members by kind
    #[command(after_help = examples(&["clusterset list -o wide"]))]
    List(Reporting),
    /// Create an empty set
    #[command(after_help = examples(&["clusterset create prod"]))]
    Create(Target),
    /// Delete a set; its clusters keep running
    #[command(after_help = examples(&["clusterset delete prod --force"]))]
    Delete {
        #[command(flatten)]
        target: Target,
        /// Also take out its members, and delete its bindings
        #[arg(long)]
        force: bool,
    },
    /// Put members into a set; asks first
    #[command(after_help = examples(&["clusterset add prod east clusterdeployment/west"]))]
    Add(Members),
    /// Take members out of a set; asks first
    #[command(after_help = examples(&["clusterset remove prod east"]))]
    Remove(Members),
    /// Let the Placements of a namespace select a set's clusters
    #[command(after_help = examples(&["clusterset bind prod -n team-a"]))]
    Bind(Binding),
    /// Undo bind
    #[command(after_help = examples(&["clusterset unbind prod -n team-a"]))]
    Unbind(Binding),
    /// Share a set with users or groups, and say which namespaces that opens; asks first
    #[command(after_help = examples(&["clusterset grant prod --role admin --to-group sre"]))]
    Grant {
        #[command(flatten)]
        target: Target,
        /// ACM's role for the set
        #[arg(long, default_value = "view", value_parser = one_of::<Role>())]
        role: Role,
        #[command(flatten)]
        subjects: Subjects,
    },
    /// Undo grant; asks first
    #[command(after_help = examples(&["clusterset revoke prod --to-user alice"]))]
    Revoke {
        #[command(flatten)]
        target: Target,
        /// Only this role [default: all]
        #[arg(long, value_parser = one_of::<Role>())]
        role: Option<Role>,
        #[command(flatten)]
        subjects: Subjects,
    },
}

#[derive(Args)]
pub struct Target {
    #[arg(value_name = "SET", value_parser = flags::name)]
    set: String,
    #[command(flatten)]
    writing: Writing,
}

#[derive(Args)]
pub struct Members {
    #[command(flatten)]
    target: Target,
    /// A cluster, pool or claim, as NAME, KIND/NAME or KIND/NAMESPACE/NAME
    #[arg(value_name = "MEMBER", required = true)]
    members: Vec<Reference>,
}

#[derive(Args)]
pub struct Binding {
    #[command(flatten)]
    target: Target,
    /// [default: the working namespace]
    #[arg(value_name = "NAMESPACE", value_parser = flags::name)]
    home: Option<String>,
}

#[derive(Args)]
pub struct Subjects {
    /// A user; may repeat
    #[arg(long, value_name = "NAME")]
    to_user: Vec<String>,
    /// A group of users; may repeat
    #[arg(long, alias = "group", value_name = "NAME")]
    to_group: Vec<String>,
}

impl Subjects {
    fn all(&self) -> Result<Vec<Subject>> {
        let of = |kind, names: &[String]| {
            names
                .iter()
                .map(|name| Subject {
                    kind,
                    name: name.clone(),
                })
                .collect::<Vec<_>>()
        };
        let all = [of("User", &self.to_user), of("Group", &self.to_group)].concat();
        let remedy = "Pass --to-user or --to-group. As in kubectl, --user picks your own login.";
        if all.is_empty() {
            Err(Error::usage("nobody is named", remedy))
        } else {
            Ok(all)
        }
    }
}

impl ClusterSet {
    pub async fn run(self, session: &Session) -> Result<()> {
        let Target { set, writing } = match &self {
            Self::List(report) => {
                let sets = clusterset::list(&session.hub().await?).await?;
                return session.list(report.output, &sets, "No cluster sets that you may see");
            }
            Self::Grant {
                target, subjects, ..
            }
            | Self::Revoke {
                target, subjects, ..
            } => subjects.all().map(|_| target)?,
            Self::Create(target) | Self::Delete { target, .. } => target,
            Self::Add(Members { target, .. }) | Self::Remove(Members { target, .. }) => target,
            Self::Bind(Binding { target, .. }) | Self::Unbind(Binding { target, .. }) => target,
        };
        let hub = &session.hub_for(writing).await?;
        let changes = match &self {
            Self::List(_) => Ok(Vec::new()),
            Self::Create(_) => clusterset::create(hub, set).await,
            Self::Delete { force, .. } => clusterset::delete(hub, set, *force).await,
            Self::Add(Members { members, .. }) => {
                clusterset::transfer(hub, set, true, members).await
            }
            Self::Remove(Members { members, .. }) => {
                clusterset::transfer(hub, set, false, members).await
            }
            Self::Bind(Binding { home, .. }) => {
                clusterset::bind(hub, set, home.as_ref().unwrap_or(&hub.namespace)).await
            }
            Self::Unbind(Binding { home, .. }) => {
                clusterset::unbind(hub, set, home.as_ref().unwrap_or(&hub.namespace)).await
            }
            Self::Grant { role, subjects, .. } => {
                clusterset::grant(hub, set, *role, &subjects.all()?).await
            }
            Self::Revoke { role, subjects, .. } => {
                let roles = if role.is_some() {
                    role.as_slice()
                } else {
                    <Role as VariantArray>::VARIANTS
                };
                clusterset::revoke(hub, set, roles, &subjects.all()?).await
            }
        };
        session.changes(writing, changes?)
    }
}
