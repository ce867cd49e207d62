//! The keys of the values file.

use serde_json::Value;

use super::hints::{misplaced, outside_an_entry};
use super::install_config::keys::{self as install_config, NETWORKING, PROXY, PUBLISH, per_cloud};
use super::placement_keys::DECISION_STRATEGY;
use crate::{
    api::credential::{PULL_SECRET_PATH, SSH_KEY_PATH},
    platform::CLOUDS,
    schema::{
        json,
        selector::SELECTOR,
        shape::{Keys, Others, Shape, Shape::*, TEXTS},
    },
};

pub const FLEET_NAME_KEY: &str = "fleetName";
pub const GROUPS_KEY: &str = "managedClusterGroups";
pub const ROOT_KEY: &str = "clusterGroup";
pub const LABEL_SYNONYMS: [&str; 2] = ["acmlabels", "acmLabels"];

const LABELS: Keys = &[
    ("acmlabels", Doc("Labels for the clusters.", &Pairs)),
    ("acmLabels", Doc("The same as acmlabels.", &Pairs)),
    ("labels", Doc("The same as acmlabels.", &Pairs)),
];

const NODE_COUNT: Keys = &[
    ("count", Doc("How many. Unstated is 3.", &Count)),
    ("replicas", Doc("The same as count.", &Count)),
];

const ENTRY: Keys = &[
    (
        "name",
        Doc(
            "Defaults to the entry's key. The cluster is called <name>-<group>.",
            &Text,
        ),
    ),
    (
        "openshiftVersion",
        Doc("An exact version, such as 4.20.1.", &Text),
    ),
    ("version", Doc("The same as openshiftVersion.", &Text)),
    (
        "template",
        Doc(
            "A ClusterTemplate that fills in what the entry leaves out.",
            &Text,
        ),
    ),
    ("baseDomain", Text),
    (
        "credentials",
        Doc("An ACM credential, NAME or NAMESPACE/NAME.", &Text),
    ),
    (
        "sshKey",
        Doc("Public keys for the nodes, one a line.", &Text),
    ),
    ("fips", Flag),
    (
        PULL_SECRET_PATH,
        Doc("The pull secret's path in the secret store.", &Text),
    ),
    ("provider", ChartOnly),
];
const CLUSTER_NAME: Keys = &[("clusterName", Doc("The cluster's exact name.", &Text))];

const MACHINES: Shape = Record(&[NODE_COUNT, install_config::MACHINE_POOL]);
const STANDALONE: Keys = &[
    (
        "platform",
        Doc(
            "One platform, with the settings of an install-config.",
            &install_config::PLATFORM,
        ),
    ),
    ("controlPlane", MACHINES),
    ("workers", MACHINES),
    ("networking", NETWORKING),
    ("publish", PUBLISH),
    ("proxy", PROXY),
    (
        "install_config",
        Doc("A whole install-config.", &install_config::WHOLE),
    ),
    (
        "installAttemptsLimit",
        Doc("How often Hive tries an install. The default is 1.", &Count),
    ),
    (
        SSH_KEY_PATH,
        Doc("The private SSH key's path in the secret store.", &Text),
    ),
];

/// One key for each cloud, such as `awsKeyPath`.
const LOGIN_PATHS: Keys = &{
    let mut keys = [(
        "",
        Doc("The cloud login's path in the secret store.", &Text),
    ); standalone_clouds()];
    let (mut cloud, mut filled) = (0, 0);
    while cloud < CLOUDS.len() {
        if let Some(standalone) = &CLOUDS[cloud].standalone {
            keys[filled].0 = standalone.login.path_key;
            filled += 1;
        }
        cloud += 1;
    }
    keys
};

const fn standalone_clouds() -> usize {
    let (mut cloud, mut count) = (0, 0);
    while cloud < CLOUDS.len() {
        count += CLOUDS[cloud].standalone.is_some() as usize;
        cloud += 1;
    }
    count
}

pub const DEPLOYMENT: Shape = Named("deployment", &Hinted(misplaced, &DEPLOYMENT_KEYS));
const DEPLOYMENT_KEYS: Shape = Record(&[ENTRY, CLUSTER_NAME, LABELS, STANDALONE, LOGIN_PATHS]);

pub const POOL: Shape = Named("pool", &Hinted(misplaced, &POOL_KEYS));
const POOL_KEYS: Shape = Record(&[
    ENTRY,
    LABELS,
    STANDALONE,
    LOGIN_PATHS,
    &[
        ("clusters", Doc("One ClusterClaim for each name.", &TEXTS)),
        (
            "size",
            Doc(
                "How many unclaimed spares to keep, on top of the claims.",
                &Count,
            ),
        ),
        (
            "runningCount",
            Doc(
                "How many spares keep running. The others hibernate.",
                &Count,
            ),
        ),
        (
            "maxSize",
            Doc("The most clusters at once, claimed ones included.", &Count),
        ),
        (
            "maxConcurrent",
            Doc("The most installs and removals at once.", &Count),
        ),
        (
            "inventory",
            Doc(
                "Names of ClusterDeploymentCustomizations, one for each cluster.",
                &TEXTS,
            ),
        ),
    ],
]);

fn hosted_platform() -> Vec<(&'static str, Shape)> {
    per_cloud(|cloud| Some(cloud.hosted.as_ref()?.platform))
}

fn hosted_machine() -> Vec<(&'static str, Shape)> {
    per_cloud(|cloud| Some(cloud.hosted.as_ref()?.machine))
}

pub const HOSTED: Shape = Named("hosted", &Hinted(misplaced, &HOSTED_KEYS));
const HOSTED_KEYS: Shape = Record(&[
    ENTRY,
    CLUSTER_NAME,
    LABELS,
    &[
        (
            "platform",
            Doc(
                "One platform, with the settings of a HostedCluster.",
                &PerCloud(hosted_platform),
            ),
        ),
        (
            "controlPlane",
            Doc(
                "3 replicas are highly available; 1 is not.",
                &Record(&[NODE_COUNT]),
            ),
        ),
        (
            "workers",
            Record(&[
                NODE_COUNT,
                &[
                    ("platform", PerCloud(hosted_machine)),
                    ("architecture", install_config::ARCHITECTURE),
                ],
            ]),
        ),
        ("networking", Record(&[install_config::RANGES])),
        (
            "infraID",
            Doc(
                "The ID that the existing infrastructure is tagged with.",
                &Text,
            ),
        ),
        ("issuerURL", Doc("The existing OIDC issuer.", &Text)),
        (
            "dns",
            Record(&[&[
                ("publicZoneID", Text),
                ("privateZoneID", Text),
                ("baseDomainPrefix", Text),
            ]]),
        ),
        ("serviceAccountSigningKey", Record(&[&[("name", Text)]])),
        (
            "apiServerAddress",
            Doc(
                "Publishes the API on a node port at this address, not on a load balancer.",
                &Text,
            ),
        ),
        ("channel", Text),
    ],
]);

/// What the Validated Patterns chart reads of a group, to deploy applications to its clusters.
const OF_THE_CHART: Keys = &[
    ("extraValueFiles", ChartOnly),
    ("fileParameters", ChartOnly),
    ("helmOverrides", ChartOnly),
    ("hostedArgoSites", ChartOnly),
    ("path", ChartOnly),
    ("repoURL", ChartOnly),
    ("targetRevision", ChartOnly),
];

const GROUP: Shape = Record(&[
    LABELS,
    &[
        (
            "name",
            Doc(
                "Also the name of its ManagedClusterSet and Placement. Defaults to the group's key.",
                &Text,
            ),
        ),
        (
            "namespace",
            Doc(
                "Holds its pools, claims, hosted clusters and Placement. The default is <name>-fleet.",
                &Text,
            ),
        ),
        ("clusterSelector", SELECTOR),
        (
            "credentials",
            Doc(
                "An ACM credential for all its entries, NAME or NAMESPACE/NAME.",
                &Text,
            ),
        ),
        (
            "decisionStrategy",
            Doc(
                "As in a Placement. Its decision groups are the waves of an upgrade.",
                &DECISION_STRATEGY,
            ),
        ),
        (
            "submariner",
            Record(&[&[
                ("enabled", Flag),
                ("globalnet", Flag),
                ("gateways", Count),
                ("instanceType", Text),
            ]]),
        ),
        ("clusterDeployments", Entries(&DEPLOYMENT)),
        ("clusterPools", Entries(&POOL)),
        ("hostedClusters", Entries(&HOSTED)),
    ],
    OF_THE_CHART,
]);

pub const GROUPS: Shape = Named(
    "groups",
    &Hinted(outside_an_entry, &Entries(&Named("group", &GROUP))),
);

pub const FLEET_NAME: Shape = Doc(
    "Names the fleet that the file describes. A DNS label.",
    &Text,
);

pub const STORE: Shape = Hinted(outside_an_entry, &STORE_KEYS);
const STORE_KEYS: Shape = Open(
    &[&[
        ("name", Text),
        ("kind", Choice(&["ClusterSecretStore", "SecretStore"])),
    ]],
    Others::Ignored,
);

pub const ACM: Shape = Hinted(misplaced, &ACM_KEYS);
const ACM_KEYS: Shape = Open(
    &[&[
        (
            "mch_spec",
            Doc(
                "The spec of the MultiClusterHub, if bootstrap installs ACM.",
                &Any,
            ),
        ),
        (
            "mce_operator",
            Record(&[&[("source", Text), ("channel", Text)]]),
        ),
    ]],
    Others::Ignored,
);

/// The JSON Schema of the values file.
pub fn schema() -> Value {
    const FILE: Keys = &[
        (FLEET_NAME_KEY, FLEET_NAME),
        (ROOT_KEY, Open(&[&[(GROUPS_KEY, GROUPS)]], Others::Ignored)),
        (GROUPS_KEY, GROUPS),
        ("secretStore", STORE),
        ("acm", ACM),
    ];
    json::document("values-hub.yaml, as acm-provision reads it", FILE)
}
