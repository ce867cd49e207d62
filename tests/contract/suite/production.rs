//! The production example, and clusters on bare metal.

use acm_provision::{api::Kind, local::failures::Failure};

use super::{
    Scenario,
    component::{Component::*, condition_of},
    play::Play,
    support::*,
};

pub const ALL: &[Scenario] = &[
    Scenario {
        name: "the production example is applied, and each of its keys is changed",
        needs: &[
            HiveWebhooks,
            HiveInstalls,
            HivePools,
            Registration,
            Foundation,
            Import,
            HostedValidation,
            SiteConfig,
        ],
        play: example,
    },
    Scenario {
        name: "a failed install on bare metal names its host",
        needs: &[HiveWebhooks, HiveInstalls, SiteConfig],
        play: failed_host,
    },
];

const GROUPS: [&str; 3] = ["cloud", "datacenter", "stores"];

/// The example as this play's fleet.
struct Example<'a> {
    play: &'a Play<'a>,
    text: String,
}

impl<'a> Example<'a> {
    fn of(play: &'a Play) -> Self {
        let (name, logins) = (&play.name, play.logins());
        play.home.store_example_logins(play, &logins);
        let mut text = play
            .home
            .copy_example()
            .replace("fleetName: shop", &format!("fleetName: {name}"))
            .replace("credentials: ", &format!("credentials: {logins}/"))
            .replace("{name: east-key}", &format!("{{name: {logins}/east-key}}"));
        for group in GROUPS {
            text = edited(
                &text,
                &format!("\n  {group}:"),
                &format!("\n  {name}{}:", &group[..1]),
            );
        }
        Self { play, text }
    }

    /// The name that `entry-group` of the example has here.
    fn name(&self, name: &str) -> String {
        let (entry, group) = name.rsplit_once('-').unwrap();
        self.play.of(entry) + &group[..1]
    }

    /// An object of that entry, whose name has this ending.
    fn get(&self, kind: Kind, name: &str, ending: &str) -> Value {
        let name = self.name(name) + ending;
        let is_it = |it: &Value| it["metadata"]["name"] == *name;
        self.play
            .list(kind)
            .into_iter()
            .find(is_it)
            .unwrap_or_default()
    }

    /// It does not wait, since few hubs can install a hosted cluster.
    #[track_caller]
    fn apply(&self) -> Ran {
        self.play.home.write("v.yaml", &self.text);
        let applied = self.play.ok("apply -f v.yaml --yes --prune");
        self.play.ok("plan -f v.yaml --prune").says("No changes");
        applied
    }

    #[track_caller]
    fn change(&mut self, old: &str, new: &str, told: &str) {
        self.text = edited(&self.text, old, new);
        self.apply().says(told);
    }

    #[track_caller]
    fn refuse(&self, old: &str, new: &str, told: &str) {
        self.play.home.write("v.yaml", edited(&self.text, old, new));
        self.play.run("apply -f v.yaml --yes").exits(2).says(told);
    }
}

fn example(play: &Play) {
    let mut fleet = Example::of(play);
    fleet.apply();
    // Hive asks IBM Cloud about a cluster there, even about one that it fakes.
    for name in [
        "east-cloud",
        "staging-cloud",
        "stack-datacenter",
        "prism-datacenter",
        "store-17-stores",
        "depot-stores",
        "ci-cloud",
    ] {
        play.until(&fleet.name(name), "ready");
    }
    let depot = fleet.name("depot-stores");
    assert_eq!(
        condition_of(&play.get(CLUSTER_INSTANCE.named(&depot)), "Provisioned")["reason"],
        "Completed"
    );
    assert_eq!(
        play.label(MANAGED_CLUSTER.named(&depot), labels::CLUSTER_SET),
        format!("{}s", play.name)
    );
    play.ok("plan -f v.yaml --prune").says("No changes");

    change_machines(&mut fleet);
    change_settings(&mut fleet);
    refuse_what_was_installed(&fleet);

    let east = fleet.name("east-cloud");
    play.run(&format!("cluster delete {east} --yes"))
        .exits(3)
        .says("is protected");
    fleet.change(
        "protected: true",
        "protected: false",
        "protected becomes false",
    );
    for name in [&east, &depot] {
        play.ok(&format!("cluster delete {name} --yes"));
    }
    assert!(
        !play.has(CLUSTER_DEPLOYMENT.named(&depot))
            && !play.has(BARE_METAL_HOST.id(&depot, "node-0"))
    );
}

fn change_machines(fleet: &mut Example) {
    let pool = |fleet: &Example, name| fleet.get(MACHINE_POOL, "east-cloud", name)["spec"].take();
    fleet.change(
        "{min: 3, max: 9}",
        "{min: 3, max: 12}",
        "autoscaling 3 to 9 → autoscaling 3 to 12",
    );
    fleet.change(
        "autoscaling: {min: 0, max: 4}",
        "replicas: 2",
        "machine pool gpu autoscaling 0 to 4 → 2",
    );
    fleet.change(
        "effect: NoSchedule",
        "effect: NoExecute",
        "new labels and taints for machine pool gpu",
    );
    assert_eq!(pool(fleet, "-worker")["autoscaling"]["maxReplicas"], 12);
    let gpu = pool(fleet, "-gpu");
    assert_eq!(
        json!([
            gpu["replicas"],
            gpu["autoscaling"],
            gpu["taints"][0]["effect"]
        ]),
        json!([2, null, "NoExecute"])
    );

    fleet.refuse("r6i.xlarge", "r6i.2xlarge", "add a new pool");
    fleet.change("  infra:", "  routers:", "remove machine pool infra");
    assert_eq!(
        [&pool(fleet, "-infra"), &pool(fleet, "-routers")["replicas"]],
        [&Value::Null, &json!(3)]
    );
    fleet.change(
        "storage: {replicas: 3",
        "storage: {replicas: 4",
        "machine pool storage 3 → 4",
    );
    fleet.change(
        "large: {replicas: 1",
        "large: {autoscaling: {min: 1, max: 2}",
        "machine pool large 1 → autoscaling 1 to 2",
    );
    assert_eq!(
        fleet.get(NODE_POOL, "tenant-datacenter", "-large")["spec"]["autoScaling"]["max"],
        2
    );

    let last = fleet.text.lines().last().unwrap().to_owned();
    let worker = last
        .replace("node-2", "node-3")
        .replace("master", "worker")
        .replace("40:02", "40:03")
        .replace("depot-bmc-2", "depot-bmc-3");
    fleet.change(
        &last,
        &format!("{last}\n{worker}"),
        "wipe and add the workers node-3",
    );
    let host = BARE_METAL_HOST.id(&fleet.name("depot-stores"), "node-3");
    eventually("the new host", || fleet.play.has(host.clone()));
}

fn change_settings(fleet: &mut Example) {
    fleet.change(
        "hibernateAfter: 8h",
        "hibernateAfter: 90m",
        "hibernateAfter becomes 1h30m",
    );
    fleet.change(
        "claimLifetime: 4h",
        "claimLifetime: 6h",
        "claimLifetime becomes 6h",
    );
    fleet.change(
        "searchCollector: {enabled: false}",
        "policyController: {enabled: false}",
        "patch its KlusterletAddonConfig",
    );
    fleet.change("privateLink: {enabled: true}", "privateLink: {enabled: true, additionalAllowedPrincipals: ['arn:aws:iam::111122223333:root']}", "additionalAllowedPrincipals becomes");
    let addons = fleet.get(KLUSTERLET_ADDON_CONFIG, "staging-cloud", "")["spec"].take();
    let link =
        fleet.get(CLUSTER_DEPLOYMENT, "east-cloud", "")["spec"]["platform"]["aws"]["privateLink"]
            .take();
    assert_eq!(
        json!([
            fleet.get(CLUSTER_DEPLOYMENT, "staging-cloud", "")["spec"]["hibernateAfter"],
            fleet.get(CLUSTER_POOL, "ci-cloud", "")["spec"]["claimLifetime"]["default"],
            addons["searchCollector"]["enabled"],
            addons["policyController"]["enabled"],
            link["additionalAllowedPrincipals"][0],
        ]),
        json!([
            "1h30m0s",
            "6h0m0s",
            true,
            false,
            "arn:aws:iam::111122223333:root"
        ])
    );
    fleet.change(
        "sha256:0123",
        "sha256:3210",
        "The cluster keeps what it runs",
    );
}

/// Each of these went into an install, and so cannot change.
fn refuse_what_was_installed(fleet: &Example) {
    fleet.refuse(
        "baseDomain: example.com",
        "baseDomain: example.org",
        "baseDomain",
    );
    fleet.refuse(
        "[east/manifests, chrony.yaml]",
        "[east/manifests]",
        "installManifests",
    );
    fleet.refuse("role/hive", "role/other", "`platform` of east");
    fleet.refuse("ocp/content", "ocp/other", "imageDigestSources");
    fleet.refuse(
        "/dev/nvme0n1",
        "/dev/sda",
        "differs from what it was installed with",
    );
    let other = SECRET.id(&fleet.play.logins(), "west-key");
    fleet.play.create(other, json!({"stringData": {"bound-service-account-signing-key.key": SIGNING_KEY.replace('2', "3")}}));
    fleet.refuse("east-key", "west-key", "serviceAccountSigningKey");
}

fn failed_host(play: &Play) {
    let (name, logins) = (play.of("a"), play.logins());
    play.create(
        SECRET.id(&logins, "bmc"),
        json!({"stringData": {"username": "root", "password": "calvin"}}),
    );
    let host = format!(
        "name: node-0, bootMACAddress: '52:54:00:00:00:01', bmc: {{address: 'redfish-virtualmedia://bmc.example.com/1', credentials: {logins}/bmc}}"
    );
    play.state(&format!(
        "clusterDeployments: {{a: {{version: 4.20.1, baseDomain: example.com, \
         networking: {{machineNetwork: [{{cidr: 10.0.0.0/24}}]}}, platform: {{baremetal: {{hosts: [{{{host}}}]}}}}}}}}"
    ));
    play.fail(&name, Some(Failure::Install));
    play.ok("apply -f v.yaml");
    assert_eq!(
        play.until(&name, "failed"),
        "host node-0: provisioning error: this failure was staged"
    );
    play.fail(&name, None);
    play.ok(&format!("cluster delete {name} --yes"));
    play.apply()
        .shows(&format!("{name} baremetal ready 4.20.1"));
}
