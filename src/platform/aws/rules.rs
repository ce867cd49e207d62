//! The installer's keys and rules for AWS.

use crate::{
    platform::install::{Gate, Install, RangeKind, is_made_of},
    platform::spelling::endpoint_path,
    schema::{
        Review,
        shape::{Shape, Shape::*, TEXTS, installer_map},
    },
    yaml::Node,
};

pub const MACHINE: Shape = installer_map! { Passed;
    "type": Text,
    "zones": TEXTS,
    "rootVolume": installer_map! { Refused;
        "size": Count, "type": Text, "iops": Count, "throughput": Count, "kmsKeyARN": Text,
    },
    "amiID": Text,
    "iamRole": Text,
    "iamProfile": Text,
    "metadataService": installer_map! { Refused; "authentication": Choice(&["Required", "Optional"]) },
    "additionalSecurityGroupIDs": TEXTS,
    "spotMarketOptions": SPOT,
    "subnets": TEXTS,
    "userTags": Pairs,
    "cpuOptions": installer_map! { Passed;
        "confidentialCompute": Choice(&["Disabled", "AMDEncryptedVirtualizationNestedPaging"]),
    },
    "hostPlacement": installer_map! { Passed;
        "affinity": Choice(&["AnyAvailable", "DedicatedHost"]),
        "dedicatedHost": List(&installer_map! { Passed; "id": Text }),
    },
};

pub(super) const SPOT: Shape = installer_map! { Refused; "maxPrice": Text };

pub const POOL_MACHINE: Shape = installer_map! { Refused;
    "type": Text,
    "zones": TEXTS,
    "subnets": TEXTS,
    "rootVolume": installer_map! { Refused; "size": Count, "type": Text, "iops": Count, "kmsKeyARN": Text },
    "amiID": Text,
    "metadataService": installer_map! { Refused; "authentication": Choice(&["Required", "Optional"]) },
    "additionalSecurityGroupIDs": TEXTS,
    "spotMarketOptions": SPOT,
    "userTags": Pairs,
};

const EDGE: &str = "EdgeNode";
const INGRESS: &str = "IngressControllerLB";
const EXTERNAL: &str = "ControlPlaneExternalLB";
const INTERNAL: &str = "ControlPlaneInternalLB";
const SUBNET_ROLES: [&str; 6] = [
    "ClusterNode",
    "BootstrapNode",
    EDGE,
    INGRESS,
    EXTERNAL,
    INTERNAL,
];

const SUBNET: Shape = installer_map! { Passed;
    "id": Text,
    "roles": List(&installer_map! { Passed; "type": Choice(&SUBNET_ROLES) }),
};

pub const PLATFORM: Shape = installer_map! { Passed;
    "region": Text,
    "userTags": Pairs,
    "propagateUserTags": Flag,
    "subnets": TEXTS,
    "vpc": installer_map! { Passed; "subnets": List(&SUBNET) },
    "amiID": Text,
    "hostedZone": Text,
    "hostedZoneRole": Text,
    "lbType": Choice(&["Classic", "NLB"]),
    "serviceEndpoints": List(&installer_map! { Passed; "name": Text, "url": Text }),
    "publicIpv4Pool": Text,
    "preserveBootstrapIgnition": Flag,
    "bestEffortDeleteIgnition": Flag,
    "userProvisionedDNS": Text,
    "ipFamily": Choice(&["IPv4", "DualStackIPv4Primary", "DualStackIPv6Primary"]),
    "defaultMachinePlatform": MACHINE,
    "privateLink": installer_map! { Refused; "enabled": Flag, "additionalAllowedPrincipals": TEXTS },
    "credentialsAssumeRole": installer_map! { Refused; "roleARN": Text, "externalID": Text },
};

pub fn check(install: &Install, review: &mut Review) {
    let platform = install.platform;
    install.check_region_and_zones("", "us-east-1", review);
    review.at_most(platform, "userTags", 25);
    let remedy = "Use letters, digits, spaces and `_.:/=+,-;<>?@`. `Name`, `kubernetes.io/` and `openshift.io/` are reserved.";
    install.check_tags(is_allowed_tag, remedy, review);
    check_subnets(install, review);
    check_zone(install, review);
    check_families(install, review);
    check_region(install, review);
    review.distinct(platform.column("serviceEndpoints", "name"));
    for endpoint in platform.list("serviceEndpoints") {
        let remedy = "Write https:// and a host, without a path.";
        review.require(endpoint, "url", remedy);
        review.check(
            endpoint,
            "url",
            |url| endpoint_path(url).is_some_and(|path| path == "/"),
            remedy,
        );
    }
    for machine in install.machines() {
        check_machine(install, machine, review);
    }
    for pool in &install.pools {
        let is_edge = pool.node.text("name") == Some("edge");
        if let Some(machine) = pool.machine {
            check_volume(
                install,
                machine,
                if is_edge { "gp2" } else { "gp3" },
                review,
            );
            if is_edge || pool.is_control_plane {
                review.forbid(
                    machine,
                    "hostPlacement",
                    "Only the pool `worker` may run on dedicated hosts.",
                );
            }
        }
    }
    let later = [
        ("vpc", (4, 19)),
        ("userProvisionedDNS", (4, 19)),
        ("ipFamily", (4, 22)),
    ];
    install.note_later_keys(platform, &later, review);
}

fn is_allowed_tag(key: &str, value: &str) -> bool {
    const OTHERS: &str = " _.:/=+,-;<>?@";
    let domain = key.split_once('/').map(|(domain, _)| format!(".{domain}"));
    let is_reserved =
        |domain: String| domain.ends_with(".kubernetes.io") || domain.ends_with(".openshift.io");
    is_made_of(key, 1..=128, OTHERS)
        && is_made_of(value, 1..=256, OTHERS)
        && !key.eq_ignore_ascii_case("name")
        && !domain.is_some_and(is_reserved)
}

fn has_subnets(platform: &Node) -> bool {
    platform.has("subnets") || platform.has("vpc.subnets")
}

fn check_subnets(install: &Install, review: &mut Review) {
    let (platform, subnets) = (install.platform, install.platform.list("vpc.subnets"));
    if !subnets.is_empty() {
        review.forbid(
            platform,
            "subnets",
            "`vpc.subnets` takes its place: keep one of the two.",
        );
    }
    review.distinct(platform.list("subnets"));
    review.distinct(platform.column("vpc.subnets", "id"));
    if subnets.iter().all(|subnet| !subnet.has("roles")) {
        return;
    }
    let has_role = |subnet: &Node, role: &str| {
        subnet
            .column("roles", "type")
            .any(|it| it.as_text() == Some(role))
    };
    for subnet in subnets {
        review.require(subnet, "roles", "Give every subnet its roles, or none.");
        review.distinct(subnet.column("roles", "type"));
        for role in subnet.list("roles") {
            review.require(role, "type", "Name the role.");
        }
        let is_edge_and_more = has_role(subnet, EDGE) && subnet.list("roles").len() > 1;
        if is_edge_and_more || (has_role(subnet, EXTERNAL) && has_role(subnet, INTERNAL)) {
            let remedy = format!("{EDGE} stands alone, and {EXTERNAL} excludes {INTERNAL}.");
            review.error(
                subnet.origin_of("roles"),
                "one subnet cannot have these roles together",
                remedy,
            );
        }
    }
    let is_private = install.config.text("publish") == Some("Internal");
    for role in SUBNET_ROLES {
        let (allowed, remedy) = match role {
            EDGE => continue,
            EXTERNAL if is_private => (0..=0, "A cluster with `publish: Internal` has none."),
            INGRESS => (1..=10, "Give it to 1 to 10 subnets."),
            _ => (1..=usize::MAX, "Give it to at least one."),
        };
        let holders = subnets
            .iter()
            .filter(|subnet| has_role(subnet, role))
            .count();
        if !allowed.contains(&holders) {
            let problem = format!("{holders} of the subnets have the role {role}");
            review.error(platform.origin_of("vpc.subnets"), problem, remedy);
        }
    }
}

fn check_zone(install: &Install, review: &mut Review) {
    let platform = install.platform;
    if !has_subnets(platform) {
        review.forbid(
            platform,
            "hostedZone",
            "An existing zone needs existing subnets: state `vpc.subnets`.",
        );
    }
    if platform.has("hostedZoneRole") {
        review.require(
            platform,
            "hostedZone",
            "`hostedZoneRole` is the role for that zone.",
        );
    }
    if install.has_login_of_its_own() {
        review.forbid(
            platform,
            "hostedZoneRole",
            "It needs `credentialsMode: Passthrough` or `Manual`.",
        );
    }
    if platform.text("userProvisionedDNS") == Some("Enabled") {
        install.gate(
            platform,
            "userProvisionedDNS",
            Gate("AWSClusterHostedDNSInstall", (4, 22)),
            review,
        );
    }
}

fn check_families(install: &Install, review: &mut Review) {
    let platform = install.platform;
    let Some(family) = platform.text("ipFamily").filter(|it| *it != "IPv4") else {
        return install.check_families(Some("Set `ipFamily`, or use IPv4 ranges."), review);
    };
    install.gate(
        platform,
        "ipFamily",
        Gate::preview("AWSDualStackInstall"),
        review,
    );
    review.check(
        platform,
        "lbType",
        |it| it != "Classic",
        "Both IP families need NLB.",
    );
    if !install.is_dual_stack() {
        return review.check(
            platform,
            "ipFamily",
            |_| false,
            "State an IPv4 and an IPv6 `serviceNetwork`.",
        );
    }
    // AWS itself gives the machines their IPv6 range.
    install.check_both_families(&[RangeKind::Pods], review);
    if install.families(RangeKind::Machines) == (false, true) {
        install.check_both_families(&[RangeKind::Machines], review);
    }
    for kind in [RangeKind::Machines, RangeKind::Pods, RangeKind::Services] {
        if let Some(first) = install.ranges_of(kind).next()
            && install.families(kind) == (true, true)
            && first.is_v4() != (family == "DualStackIPv4Primary")
        {
            review.error(
                first.origin,
                format!("{} comes first, against `ipFamily`", first.net),
                "Swap the ranges.",
            );
        }
    }
}

fn check_region(install: &Install, review: &mut Review) {
    const WITHOUT_IMAGES: [&str; 5] = [
        "us-iso-east-1",
        "us-isob-east-1",
        "us-iso-west-1",
        "cn-north-1",
        "cn-northwest-1",
    ];
    let platform = install.platform;
    let region = platform.text("region").unwrap_or_default();
    if region.starts_with("eusc-") {
        install.gate(
            platform,
            "region",
            Gate::preview("AWSEuropeanSovereignCloudInstall"),
            review,
        );
    }
    let each_has_its_own = || {
        install
            .pools
            .iter()
            .all(|pool| pool.machine.is_some_and(|it| it.has("amiID")))
    };
    if WITHOUT_IMAGES.contains(&region)
        && !platform.has("defaultMachinePlatform.amiID")
        && !each_has_its_own()
    {
        review.require(
            platform,
            "amiID",
            "Red Hat publishes no image in this region: upload one.",
        );
    }
}

fn check_machine(install: &Install, machine: &Node, review: &mut Review) {
    const GROUPS: &str = "additionalSecurityGroupIDs";
    review.at_most(machine, GROUPS, 10);
    if !has_subnets(install.platform) {
        review.forbid(
            machine,
            GROUPS,
            "Existing groups need existing subnets: state `vpc.subnets`.",
        );
    }
    if machine.has("cpuOptions") {
        review.require(
            machine,
            "cpuOptions.confidentialCompute",
            "State it, or drop `cpuOptions`.",
        );
    }
    if let Some(placement) = machine.at("hostPlacement") {
        install.gate(
            machine,
            "hostPlacement",
            Gate::preview("AWSDedicatedHosts"),
            review,
        );
        let remedy =
            "`affinity: DedicatedHost` lists hosts by their `id`, and `AnyAvailable` lists none.";
        review.require(placement, "affinity", remedy);
        match placement.text("affinity") {
            Some("DedicatedHost") => review.require(placement, "dedicatedHost", remedy),
            _ => review.forbid(placement, "dedicatedHost", remedy),
        }
        for host in placement.list("dedicatedHost") {
            review.require(host, "id", remedy);
        }
    }
    let later = [
        ("iamProfile", (4, 17)),
        ("rootVolume.throughput", (4, 21)),
        ("cpuOptions", (4, 21)),
    ];
    install.note_later_keys(machine, &later, review);
}

fn check_volume(install: &Install, machine: &Node, default_type: &str, review: &mut Review) {
    const IOPS: &str = "rootVolume.iops";
    const THROUGHPUT: &str = "rootVolume.throughput";
    let kind = machine.text("rootVolume.type").unwrap_or(default_type);
    let is = |name: &str| kind.eq_ignore_ascii_case(name);
    let iops = machine.number(IOPS).filter(|iops| *iops > 0);
    if is("gp3") {
        let most = (iops.unwrap_or(3000) / 4).min(2000);
        let fits = |text: &str| text.parse().is_ok_and(|it| (125..=most).contains(&it));
        let remedy =
            "Choose 125 to 2000, and at most a quarter of `iops`, which is 3000 by default.";
        return review.check(machine, THROUGHPUT, fits, remedy);
    }
    review.forbid(machine, THROUGHPUT, "Only a gp3 volume has one.");
    if ["gp2", "st1", "sc1", "standard"].into_iter().any(is) {
        review.check_number(
            machine,
            IOPS,
            |_| false,
            "Only gp3, io1 and io2 volumes have them.",
        );
    } else if !is("io1") && !is("io2") {
        review.check(
            machine,
            "rootVolume.type",
            |_| false,
            "Choose gp3, gp2, io1, io2, st1, sc1 or standard.",
        );
    } else if iops.is_none() && install.minor < (4, 21) {
        let problem = format!("before 4.21, an {kind} volume needs `iops`");
        review.error(
            machine.origin_of("rootVolume.type"),
            problem,
            "State them, such as 2000.",
        );
    }
}
