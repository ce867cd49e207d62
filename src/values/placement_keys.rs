//! The keys of a Placement, some of which a group has too.

use super::hints::misplaced;
use crate::schema::{
    selector::{EXPRESSIONS, SELECTOR},
    shape::{Keys, Shape, Shape::*, TEXTS},
};

const CLUSTER_SELECTOR: Keys = &[
    ("labelSelector", SELECTOR),
    ("claimSelector", Record(&[EXPRESSIONS])),
];

pub(super) const DECISION_STRATEGY: Shape = Record(&[&[(
    "groupStrategy",
    Record(&[&[
        (
            "clustersPerDecisionGroup",
            Doc("A number, or a percentage such as 25%.", &Any),
        ),
        (
            "decisionGroups",
            List(&Record(&[&[
                ("groupName", Text),
                ("groupClusterSelector", Record(&[CLUSTER_SELECTOR])),
            ]])),
        ),
    ]]),
)]]);

/// The spec of a Placement, for previews of files that no server has checked.
pub const PLACEMENT_SPEC: Shape = Hinted(misplaced, &PLACEMENT_KEYS);
const PLACEMENT_KEYS: Shape = Record(&[&[
    ("clusterSets", TEXTS),
    ("numberOfClusters", Count),
    (
        "predicates",
        List(&Record(&[&[(
            "requiredClusterSelector",
            Record(&[
                CLUSTER_SELECTOR,
                &[("celSelector", Record(&[&[("celExpressions", TEXTS)]]))],
            ]),
        )]])),
    ),
    (
        "tolerations",
        List(&Record(&[&[
            ("key", Text),
            ("operator", Choice(&["Equal", "Exists"])),
            ("value", Text),
            (
                "effect",
                Choice(&["NoSelect", "PreferNoSelect", "NoSelectIfNew"]),
            ),
            ("tolerationSeconds", Count),
        ]])),
    ),
    (
        "prioritizerPolicy",
        Record(&[&[
            ("mode", Choice(&["Additive", "Exact"])),
            (
                "configurations",
                List(&Record(&[&[
                    ("weight", Any),
                    (
                        "scoreCoordinate",
                        Record(&[&[
                            ("type", Choice(&["BuiltIn", "AddOn"])),
                            ("builtIn", Text),
                            ("addOn", Any),
                        ]]),
                    ),
                ]])),
            ),
        ]]),
    ),
    ("decisionStrategy", DECISION_STRATEGY),
    ("spreadPolicy", Any),
    ("sortBy", Text),
    ("scoreRateLimit", Text),
]]);
