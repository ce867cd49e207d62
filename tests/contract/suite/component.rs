//! The parts of a hub that scenarios need, and how to tell that each is at work.

use std::time::{Duration, Instant};

use acm_provision::api::Object;

use super::{play::MARK, support::*};

#[derive(Clone, Copy, Debug, PartialEq, strum::Display, strum::VariantArray)]
pub enum Component {
    #[strum(to_string = "Hive's webhooks")]
    HiveWebhooks,
    /// With something that plays their pods and the clusters' agents, and heeds staged failures.
    #[strum(to_string = "Hive's deployment and hibernation controllers")]
    HiveInstalls,
    #[strum(to_string = "Hive's pool and claim controllers")]
    HivePools,
    #[strum(to_string = "OCM's registration")]
    Registration,
    #[strum(to_string = "OCM's placement")]
    Placement,
    #[strum(to_string = "ACM's webhook and cluster-set controllers")]
    Foundation,
    #[strum(to_string = "ACM's claims controller")]
    Claims,
    #[strum(to_string = "ACM's import controller")]
    Import,
    #[strum(to_string = "HyperShift's validation")]
    HostedValidation,
    #[strum(to_string = "HyperShift's controllers")]
    HostedInstalls,
    /// With something that plays the assisted installer and the hosts.
    #[strum(to_string = "ACM's SiteConfig")]
    SiteConfig,
    #[strum(to_string = "ACM's curator")]
    Curator,
}

use Component::{Curator, *};

/// How long a controller may take to act on a probe.
const PATIENCE: Duration = Duration::from_secs(25);

impl Component {
    /// That of its source, when the suite last passed against it.
    pub fn revision(self) -> Option<&'static str> {
        match self {
            HiveWebhooks | HiveInstalls | HivePools => Some("openshift/hive c02e5173"),
            Registration | Placement => Some("open-cluster-management-io/ocm 00f84c32"),
            Foundation => Some("stolostron/multicloud-operators-foundation 29ea877d"),
            Claims => Some("stolostron/clusterclaims-controller d08eadb1"),
            Import => Some("stolostron/managedcluster-import-controller 3cd774d7"),
            HostedValidation => Some("openshift/hypershift 3ee96155"),
            SiteConfig => Some("stolostron/siteconfig ecff291f"),
            HostedInstalls | Curator => None,
        }
    }
}

/// Objects that each component would act on.
pub struct Probe<'a> {
    api: &'a Api,
    name: String,
}

impl<'a> Probe<'a> {
    /// The components that act on them in time.
    pub fn run(api: &'a Api) -> Vec<Component> {
        let probe = Self {
            api,
            name: format!("{MARK}probe-{:04x}", rand::random::<u16>()),
        };
        let objects = probe.objects();
        for object in &objects {
            // A kind that the hub does not serve has no controller.
            let _ = block_on(api.0.put("probe", object));
        }
        let (all, deadline) = (
            <Component as strum::VariantArray>::VARIANTS,
            Instant::now() + PATIENCE,
        );
        let mut found = Vec::new();
        while found.len() < all.len() && Instant::now() < deadline {
            std::thread::sleep(Duration::from_secs(1));
            found = all.iter().copied().filter(|it| probe.shows(*it)).collect();
        }
        // The namespace holds what the deployment needs to go.
        for object in objects
            .iter()
            .rev()
            .filter(|it| ![NAMESPACE, SECRET].contains(&it.id.kind))
        {
            api.delete(object.id.clone());
        }
        found
    }

    fn objects(&self) -> Vec<Object> {
        let name = &self.name;
        let own = json!({"name": name});
        let platform = json!({"aws": {"region": "us-east-1", "credentialsSecretRef": own}});
        // ACM deletes a pool's Secrets with the pool.
        let of_pool =
            json!({"aws": {"region": "us-east-1", "credentialsSecretRef": {"name": "none"}}});
        let release = json!({"image": "quay.io/openshift-release-dev/ocp-release:4.20.1-multi"});
        let config = "{apiVersion: v1, platform: {aws: {region: us-east-1}}}";
        let data = json!({
            ".dockerconfigjson": r#"{"auths":{}}"#, "install-config.yaml": config,
            "aws_access_key_id": "AKIAEXAMPLE", "aws_secret_access_key": "none",
        });
        let services = ["APIServer", "OAuthServer", "Konnectivity", "Ignition"]
            .map(|it| json!({"service": it, "servicePublishingStrategy": {"type": "Route"}}));
        let specs = [
            (
                CLUSTER_DEPLOYMENT,
                json!({
                    "clusterName": name, "baseDomain": "example.com", "platform": platform, "pullSecretRef": own,
                    "installAttemptsLimit": 1,
                    "provisioning": {"releaseImage": release["image"], "installConfigSecretRef": own},
                }),
            ),
            (
                CLUSTER_POOL,
                json!({"size": 0, "baseDomain": "example.com", "platform": of_pool, "imageSetRef": own}),
            ),
            (
                CLUSTER_CLAIM,
                json!({"clusterPoolName": "none", "namespace": format!("{name}-claimed")}),
            ),
            (MANAGED_CLUSTER, json!({"hubAcceptsClient": true})),
            (PLACEMENT, json!({})),
            (
                CLUSTER_CURATOR,
                json!({"desiredCuration": "upgrade", "upgrade": {"desiredUpdate": "4.20.2"}}),
            ),
        ];
        let hosted = json!({"release": release, "pullSecret": own, "platform": {"type": "KubeVirt", "kubevirt": {}}, "services": services});
        let mut objects = vec![
            Object::namespace(name),
            Object::new(SECRET.named(name), json!({"stringData": data})),
        ];
        objects.extend(specs.map(|(kind, spec)| Object::with_spec(kind.named(name), &spec)));
        objects.push(Object::with_spec(self.hosted(), &hosted));
        objects
    }

    fn hosted(&self) -> Id {
        HOSTED_CLUSTER.id(&self.name, format!("{MARK}h"))
    }

    fn shows(&self, component: Component) -> bool {
        let (api, name) = (self.api, &self.name);
        let said =
            |id: Id, condition: &str| condition_of(&api.get(id), condition)["status"].clone();
        let refuses = |id: Id, spec: Value| {
            let answer = block_on(api.0.put("probe", &Object::with_spec(id.clone(), &spec)));
            api.delete(id);
            answer.is_err_and(|error| error.to_string().contains("denied"))
        };
        match component {
            HiveWebhooks => refuses(CLUSTER_IMAGE_SET.named(name), json!({"releaseImage": ""})),
            HiveInstalls => {
                api.get(CLUSTER_DEPLOYMENT.named(name))["status"]["powerState"] == "Running"
            }
            HivePools => said(CLUSTER_POOL.named(name), "CapacityAvailable") == "True",
            Registration => {
                api.label(MANAGED_CLUSTER.named(name), labels::CLUSTER_SET) == "default"
            }
            Placement => said(PLACEMENT.named(name), "PlacementSatisfied") == "False",
            Foundation => {
                api.has(
                    CLUSTER_ROLE.named("open-cluster-management:managedclusterset:admin:default"),
                ) && refuses(
                    CLUSTER_SET.named(name),
                    json!({"clusterSelector": {"selectorType": "LabelSelector"}}),
                )
            }
            Claims => api.has(MANAGED_CLUSTER.named(&format!("{name}-claimed"))),
            Import => api.label(MANAGED_CLUSTER.named(name), "name") == **name,
            HostedValidation => !said(self.hosted(), "ValidConfiguration").is_null(),
            HostedInstalls => said(self.hosted(), "Available") == "True",
            SiteConfig => {
                let templates = json!([{"name": "none", "namespace": name}]);
                refuses(
                    CLUSTER_INSTANCE.named(name),
                    json!({
                    "clusterName": name, "baseDomain": "example.com", "clusterImageSetNameRef": name,
                    "pullSecretRef": {"name": name}, "templateRefs": templates, "nodes": [],
                    }),
                )
            }
            Curator => !said(CLUSTER_CURATOR.named(name), "clustercurator-job").is_null(),
        }
    }
}

/// Null if the object has none of this type.
pub fn condition_of<'a>(object: &'a Value, name: &str) -> &'a Value {
    let mut all = object["status"]["conditions"]
        .as_array()
        .into_iter()
        .flatten();
    all.find(|it| it["type"] == name).unwrap_or(&Value::Null)
}
