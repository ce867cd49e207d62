//! The keys of the values file.

mod entries;

use entries::{DEFAULTS, LABELS};
pub use entries::{DEPLOYMENT, HOSTED, LABEL_SYNONYMS, POOL};
use serde_json::Value;

use super::{
    hints::{misplaced, outside_an_entry},
    placement_keys::DECISION_STRATEGY,
};
use crate::schema::{
    json,
    selector::SELECTOR,
    shape::{Keys, Others, Shape, Shape::*},
};

pub const FLEET_NAME_KEY: &str = "fleetName";
pub const GROUPS_KEY: &str = "managedClusterGroups";
pub const IMPORTED_KEY: &str = "importedClusters";
pub const ROOT_KEY: &str = "clusterGroup";
pub const DEFAULTS_KEY: &str = "clusterDefaults";

/// What the Validated Patterns chart reads of a group, to deploy applications to its clusters.
const OF_THE_CHART: Keys = &[
    ("extraValueFiles", ChartOnly),
    ("fileParameters", ChartOnly),
    // It stays, so that we can tell if no chart will read it.
    ("helmOverrides", Deferred(&ChartOnly)),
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
        (DEFAULTS_KEY, DEFAULTS),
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
        (
            IMPORTED_KEY,
            Doc(
                "Clusters of which only the labels and the set are kept here.",
                &Entries(&entries::IMPORTED),
            ),
        ),
        (
            "gitops",
            Doc(
                "Registers its clusters with the Argo CD in this namespace of the hub.",
                &Record(&[&[("argoNamespace", Text)]]),
            ),
        ),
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
        (DEFAULTS_KEY, DEFAULTS),
        (ROOT_KEY, Open(&[&[(GROUPS_KEY, GROUPS)]], Others::Ignored)),
        (GROUPS_KEY, GROUPS),
        ("secretStore", STORE),
        ("acm", ACM),
    ];
    json::document("values-hub.yaml, as acm-provision reads it", FILE)
}
