//! Clusters whose control plane runs on the hub.

use acm_provision::{api::Object, local::failures::Failure};

use super::{
    Scenario,
    component::{Component::*, condition_of},
    play::Play,
    support::*,
};

pub const ALL: &[Scenario] = &[
    Scenario {
        name: "what HyperShift refuses of a network is refused offline, and no more (B15)",
        needs: &[HostedValidation],
        play: networks,
    },
    Scenario {
        name: "a hosted cluster is created, edited, scaled, moved and deleted (B3, B12)",
        needs: &[HostedInstalls, Registration, Foundation],
        play: life,
    },
    Scenario {
        name: "a hosted cluster that does not come up shows why",
        needs: &[HostedInstalls],
        play: failing,
    },
];

const KUBEVIRT: &str = "version: 4.20.1, platform: {kubevirt: {}}";
const AGENT: &str =
    "version: 4.20.1, baseDomain: example.com, platform: {agent: {agentNamespace: default}}";

fn aws(play: &Play) -> String {
    let roles = [
        "ingress",
        "imageRegistry",
        "storage",
        "network",
        "kubeCloudController",
        "nodePoolManagement",
        "controlPlaneOperator",
    ]
    .map(|role| format!("{role}ARN: 'arn:aws:iam::123456789012:role/example'"))
    .join(", ");
    let network = "{vpc: vpc-0a, zone: us-east-1a, subnet: {id: subnet-0a}}";
    format!(
        "version: 4.20.1, baseDomain: example.com, infraID: {}, issuerURL: 'https://oidc.example.com', \
         dns: {{publicZoneID: Z1, privateZoneID: Z2}}, \
         platform: {{aws: {{region: us-east-1, cloudProviderConfig: {network}, rolesRef: {{{roles}}}}}}}",
        play.name
    )
}

fn state(play: &Play, keys: &str) -> Id {
    play.state(&format!("hostedClusters: {{h: {{{keys}}}}}"));
    HOSTED_CLUSTER.id(&play.namespace, play.of("h"))
}

/// What we would write for a sound entry, given these ranges and this address behind our back.
fn unchecked(play: &Play, platform: &str, networking: &Value, address: Option<&str>) -> Object {
    state(play, platform);
    let mut rendered = documents(&play.ok("render -f v.yaml").out).into_iter();
    let mut spec = rendered.find(|it| it["kind"] == "HostedCluster").unwrap()["spec"].take();
    for (key, ranges) in networking.as_object().unwrap() {
        let in_map = |range: &Value| {
            if range.is_string() {
                json!({"cidr": range})
            } else {
                range.clone()
            }
        };
        spec["networking"][key] = ranges.as_array().unwrap().iter().map(in_map).collect();
    }
    if let Some(address) = address {
        spec["services"][0]["servicePublishingStrategy"] =
            json!({"type": "NodePort", "nodePort": {"address": address}});
    }
    Object::with_spec(HOSTED_CLUSTER.id(&play.logins(), play.of("raw")), &spec)
}

fn networks(play: &Play) {
    let (aws, none) = (aws(play), json!({}));
    let cidr = |range: &str| json!([{"cidr": range}]);
    let v6 = json!([{"cidr": "fd01::/48", "hostPrefix": 64}]);
    let cases = [
        (true, KUBEVIRT, none.clone(), None),
        (true, &aws, none.clone(), None),
        (true, AGENT, none.clone(), Some("192.168.1.5")),
        (false, &aws, none.clone(), Some("api.example.com")),
        (false, AGENT, none, Some("172.31.0.9")),
        (
            false,
            AGENT,
            json!({"serviceNetwork": ["172.20.0.0/16"]}),
            None,
        ),
        (
            false,
            &aws,
            json!({"machineNetwork": cidr("172.20.0.0/24")}),
            None,
        ),
        (
            true,
            &aws,
            json!({"machineNetwork": cidr("172.20.1.0/24")}),
            None,
        ),
        (
            false,
            KUBEVIRT,
            json!({"clusterNetwork": cidr("100.66.0.0/17")}),
            None,
        ),
        (
            true,
            AGENT,
            json!({"clusterNetwork": cidr("100.66.0.0/17")}),
            None,
        ),
        (
            false,
            AGENT,
            json!({"clusterNetwork": v6, "serviceNetwork": ["172.31.0.0/16"]}),
            None,
        ),
        (
            true,
            AGENT,
            json!({"clusterNetwork": v6, "serviceNetwork": ["fd02::/112"]}),
            None,
        ),
        (
            false,
            AGENT,
            json!({"clusterNetwork": v6, "serviceNetwork": ["fd00::/112"]}),
            None,
        ),
    ];
    for (is_valid, platform, networking, address) in cases {
        let stated = address.map_or(String::new(), |it| format!("apiServerAddress: {it}"));
        state(
            play,
            &format!("{platform}, networking: {networking}, {stated}"),
        );
        let code = play.run("validate -f v.yaml").code;
        assert_eq!(
            code,
            Some(if is_valid { 0 } else { 2 }),
            "{networking} {address:?}"
        );

        let object = unchecked(play, platform, &networking, address);
        play.create(object.id.clone(), object.body);
        let verdict =
            || condition_of(&play.get(object.id.clone()), "ValidConfiguration")["status"].clone();
        eventually("HyperShift's verdict", || !verdict().is_null());
        assert_eq!(verdict() == "True", is_valid, "{networking} {address:?}");
        play.delete(object.id.clone());
        eventually("it is gone", || !play.has(object.id.clone()));
    }
}

fn life(play: &Play) {
    let id = state(play, &aws(play));
    play.apply().shows("hosted ready 4.20.1");
    assert_eq!(
        play.get(id.clone())["metadata"]["annotations"][labels::CLEAN_CLOUD],
        "true"
    );
    play.run(&format!("cluster hibernate {}", id.name)).exits(3);

    let keys = format!(
        "{}, workers: {{replicas: 4}}, labels: {{tier: gold}}",
        aws(play)
    );
    state(play, &keys);
    play.apply().says("→ 4");
    assert_eq!(
        play.get(NODE_POOL.id(&id.namespace, &id.name))["status"]["replicas"],
        4
    );

    let who = play.set_admin(&id.name);
    play.ok(&format!("status {who}"))
        .shows(&format!("{} cluster ready", id.name))
        .hides("imported");

    let other = format!("{}-b", play.name);
    play.state_groups(&play.group(
        &other,
        &format!(
            "hostedClusters: {{h: {{{keys}, clusterName: {}}}}}",
            id.name
        ),
    ));
    play.apply()
        .says(&format!("it stays in namespace {}", play.namespace));
    assert_eq!(
        play.label(MANAGED_CLUSTER.named(&id.name), labels::CLUSTER_SET),
        other
    );

    play.ok(&format!("cluster delete {} --yes", id.name));
    assert!(!play.has(NODE_POOL.id(&id.namespace, &id.name)));
}

fn failing(play: &Play) {
    let id = state(play, KUBEVIRT);
    play.fail(&id.name, Some(Failure::Install));
    play.ok("apply -f v.yaml");
    assert_eq!(
        play.until(&id.name, "installing"),
        "UnavailableReplicas: this failure was staged"
    );
    play.fail(&id.name, None);
    play.apply().shows("hosted ready");
}
