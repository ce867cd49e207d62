//! What an entry gets where it is silent: one table for each cloud and topology.
//!
//! A cluster keeps the table that it was made with, so a later release may change any of them.

use std::{collections::BTreeMap, sync::LazyLock};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{
    api::{specs::Fields, templates::Topology},
    error::Origin,
    yaml,
    yaml::Node,
};

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Defaults {
    pub control_plane_replicas: u32,
    pub worker_replicas: u32,
    /// A hosted cluster has none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub install_attempts: Option<u32>,
    /// As in an install-config. An entry that states a whole one gets the installer's instead.
    pub networking: Value,
    /// `platform.<name>` of each pool of machines.
    pub machine: Value,
    /// What a MachinePool must state. The install-config's workers get it too, so both are alike.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub workers: Option<WorkerDefaults>,
    /// For a MachinePool whose install-config has no disk.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub disk: Option<Disk>,
    /// What a later release recorded, and must find again.
    #[serde(flatten)]
    pub later: Fields,
}

/// The installer's own.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct WorkerDefaults {
    pub machine: Value,
    /// Takes the place of its `type` on arm64.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub arm_type: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub struct Disk {
    /// In GiB.
    pub size: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub r#type: Option<String>,
}

/// The installer's own, written out so that older releases get OVN too.
const STANDALONE_NETWORKING: &str = "
networkType: OVNKubernetes
machineNetwork: [{cidr: 10.0.0.0/16}]
clusterNetwork: [{cidr: 10.128.0.0/14, hostPrefix: 23}]
serviceNetwork: [172.30.0.0/16]";

const HOSTED_NETWORKING: &str = "
networkType: OVNKubernetes
clusterNetwork: [{cidr: 10.132.0.0/14}]
serviceNetwork: [172.31.0.0/16]";

impl Defaults {
    pub(super) fn standalone(workers: &str, arm_type: Option<&str>) -> Self {
        let workers = WorkerDefaults {
            machine: table(workers),
            arm_type: arm_type.map(Into::into),
        };
        Self {
            workers: Some(workers),
            control_plane_replicas: 3,
            worker_replicas: 3,
            install_attempts: Some(1),
            networking: table(STANDALONE_NETWORKING),
            machine: table("{}"),
            disk: None,
            later: Fields::new(),
        }
    }

    pub(super) fn hosted(machine: &str) -> Self {
        Self {
            install_attempts: None,
            networking: table(HOSTED_NETWORKING),
            machine: table(machine),
            workers: None,
            ..Self::standalone("{}", None)
        }
    }

    /// Those of the first release, which recorded none. A cloud that came later has none.
    pub fn first(cloud: &str, topology: Topology) -> Option<&'static Self> {
        #[derive(Deserialize)]
        struct Tables {
            standalone: Option<Defaults>,
            hosted: Option<Defaults>,
        }
        static FIRST: LazyLock<BTreeMap<String, Tables>> = LazyLock::new(|| {
            serde_json::from_value(table(FIRST_RELEASE)).expect("a test reads the table")
        });
        let tables = FIRST.get(cloud)?;
        match topology {
            Topology::Standalone => tables.standalone.as_ref(),
            Topology::Hosted => tables.hosted.as_ref(),
        }
    }
}

pub(super) const FIRST_RELEASE: &str = include_str!("first_defaults.yaml");

/// Settings that our own source spells as YAML.
pub fn table(text: &str) -> Value {
    let origin = Origin {
        file: "built in",
        line: 0,
    };
    let documents = yaml::parse(text, &origin).expect("a test reads every table");
    documents.first().map(Node::to_json).unwrap_or_default()
}
