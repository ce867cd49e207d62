//! The keys of each kind of entry.

use crate::{
    api::credential::{PULL_SECRET_PATH, SSH_KEY_PATH},
    platform::CLOUDS,
    schema::shape::{Keys, Shape, Shape::*, TEXTS},
    values::{
        hints,
        install_config::keys::{self as install_config, NETWORKING, PROXY, PUBLISH, per_cloud},
    },
};

pub const LABEL_SYNONYMS: [&str; 2] = ["acmlabels", "acmLabels"];

pub(super) const LABELS: Keys = &[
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
    (
        "releaseImage",
        Doc(
            "The release to install, in place of the hub's. A mirror needs its digest.",
            &Text,
        ),
    ),
    (
        "imageDigestSources",
        Doc(
            "The mirrors of registries, as in an install-config.",
            &install_config::MIRRORS,
        ),
    ),
    (
        "additionalTrustBundle",
        Doc("Further CA certificates, as PEM.", &Text),
    ),
    (
        "protected",
        Doc("Nothing deletes it until this line changes.", &Flag),
    ),
    (
        "patches",
        Doc(
            "A JSON merge patch for each kind of object that the entry writes.",
            &Deferred(&Any),
        ),
    ),
];

/// What may change of any pool of machines.
const SCALING: Keys = &[
    (
        "autoscaling",
        Doc(
            "In place of replicas.",
            &Record(&[&[("min", Count), ("max", Count)]]),
        ),
    ),
    ("labels", Doc("Labels for its nodes.", &Pairs)),
    (
        "taints",
        List(&Record(&[&[
            ("key", Text),
            ("value", Text),
            (
                "effect",
                Choice(&["NoSchedule", "PreferNoSchedule", "NoExecute"]),
            ),
        ]])),
    ),
];
const POOL_NAME: Keys = &[("name", Doc("Defaults to its key.", &Text))];
const POOL_COUNT: Keys = &[
    ("replicas", Doc("How many.", &Count)),
    ("count", Doc("The same as replicas.", &Count)),
];

/// What a single cluster has, and a pool of them lacks.
const SINGLE: Keys = &[
    ("clusterName", Doc("The cluster's exact name.", &Text)),
    (
        "installManifests",
        Doc(
            "Files or folders of manifests for the install, relative to this file.",
            &TEXTS,
        ),
    ),
    (
        "serviceAccountSigningKey",
        Doc(
            "The Secret with the key that signs its service accounts' tokens.",
            &Record(&[&[("name", Text)]]),
        ),
    ),
];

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
    ("networking", NETWORKING),
    ("credentialsMode", install_config::CREDENTIALS_MODE),
    ("additionalTrustBundlePolicy", install_config::TRUST_POLICY),
    (
        "hibernateAfter",
        Doc("How long it runs before Hive stops it, such as 8h.", &Text),
    ),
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

fn pool_machine() -> Vec<(&'static str, Shape)> {
    per_cloud(|cloud| Some(cloud.standalone.as_ref()?.pools.machine))
}

pub const DEPLOYMENT: Shape = Named(
    "deployment",
    &Hinted(hints::in_a_deployment, &DEPLOYMENT_KEYS),
);
const DEPLOYMENT_KEYS: Shape = Record(&[
    ENTRY,
    SINGLE,
    LABELS,
    STANDALONE,
    LOGIN_PATHS,
    &[
        (
            "workers",
            Record(&[NODE_COUNT, install_config::MACHINE_POOL, SCALING]),
        ),
        (
            "machinePools",
            Doc("Further pools of machines.", &Entries(&MACHINE_POOL)),
        ),
    ],
]);
const MACHINE_POOL: Shape = Record(&[
    POOL_NAME,
    POOL_COUNT,
    SCALING,
    &[("platform", PerCloud(pool_machine))],
]);

pub const POOL: Shape = Named("pool", &Hinted(hints::in_a_pool, &POOL_KEYS));
const POOL_KEYS: Shape = Record(&[
    ENTRY,
    LABELS,
    STANDALONE,
    LOGIN_PATHS,
    OF_A_POOL,
    &[("workers", MACHINES)],
]);
const OF_A_POOL: Keys = &[
    (
        "claimLifetime",
        Doc(
            "How long a claim keeps its cluster, such as 4h. Then that is destroyed.",
            &Text,
        ),
    ),
    ("poolName", Doc("The pool's exact name.", &Text)),
    (
        "clusters",
        Doc(
            "One ClusterClaim for each name. `claimName` gives one its exact name.",
            &List(&TextOr(&Record(&[&[("claimName", Text)]]))),
        ),
    ),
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
];

fn hosted_platform() -> Vec<(&'static str, Shape)> {
    per_cloud(|cloud| Some(cloud.hosted.as_ref()?.platform))
}

fn hosted_machine() -> Vec<(&'static str, Shape)> {
    per_cloud(|cloud| Some(cloud.hosted.as_ref()?.machine))
}

pub const HOSTED: Shape = Named("hosted", &Hinted(hints::in_a_hosted_cluster, &HOSTED_KEYS));
const HOSTED_KEYS: Shape = Record(&[ENTRY, SINGLE, LABELS, OF_A_HOSTED_CLUSTER]);
const HOSTED_MACHINE: Keys = &[
    (
        "platform",
        Named("hostedMachine", &PerCloud(hosted_machine)),
    ),
    ("architecture", install_config::ARCHITECTURE),
];
const NODE_POOL: Shape = Record(&[POOL_NAME, POOL_COUNT, SCALING, HOSTED_MACHINE]);
const OF_A_HOSTED_CLUSTER: Keys = &[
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
    ("workers", Record(&[NODE_COUNT, HOSTED_MACHINE, SCALING])),
    (
        "machinePools",
        Doc("Further pools of machines.", &Entries(&NODE_POOL)),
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
    (
        "apiServerAddress",
        Doc(
            "Publishes the API on a node port at this address, not on a load balancer.",
            &Text,
        ),
    ),
    ("channel", Text),
];

/// Each kind of entry checks the keys that it has. Those that differ by kind take anything here.
pub(super) const DEFAULTS: Shape = Named(
    "defaults",
    &Doc(
        "Settings for every entry that leaves them out. A kind that lacks a key skips it.",
        &Deferred(&Record(&[
            ENTRY,
            SINGLE,
            LABELS,
            STANDALONE,
            LOGIN_PATHS,
            OF_A_POOL,
            OF_A_HOSTED_CLUSTER,
            &[
                ("platform", Any),
                ("controlPlane", Any),
                ("workers", Any),
                ("machinePools", Any),
                ("networking", Any),
            ],
        ])),
    ),
);

pub(super) const IMPORTED: Shape = Record(&[
    LABELS,
    &[(
        "name",
        Doc("Its exact name. Defaults to the entry's key.", &Text),
    )],
]);
