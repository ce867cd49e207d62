//! SiteConfig's ClusterInstance, and the kinds that tell how each of its hosts is doing.

use super::{
    Condition, Conditions, NameRef,
    hive::Unread,
    resource::{resources, views},
};

/// The ConfigMaps with which SiteConfig has the assisted installer build a cluster, and a host.
pub const CLUSTER_TEMPLATES: &str = "ai-cluster-templates-v1";
pub const HOST_TEMPLATES: &str = "ai-node-templates-v1";
/// Where they are, unless ACM was installed elsewhere.
pub const USUAL_NAMESPACE: &str = "open-cluster-management";

resources! {
    ClusterInstance = CLUSTER_INSTANCE(InstanceSpec, InstanceStatus);
    BareMetalHost = BARE_METAL_HOST(Unread, HostStatus);
    Agent = AGENT(Unread, AgentStatus);
}

views! {
    InstanceSpec {
        base_domain: String,
        cluster_image_set_name_ref: String, pull_secret_ref: NameRef,
        template_refs: Vec<TemplateRef>,
        nodes: Vec<InstanceNode>,
    }
    TemplateRef { namespace: String }
    InstanceNode { host_name: String, bmc_credentials_name: NameRef }
    InstanceStatus {
        conditions: Conditions,
        deployment_conditions: Conditions,
        manifests_rendered: Vec<RenderedManifest>,
    }
    RenderedManifest {
        kind: String,
        name: String,
        status: String,
        #[serde(deserialize_with = "super::resource::without_credentials")]
        message: String,
    }
    HostStatus {
        error_type: String,
        #[serde(deserialize_with = "super::resource::without_credentials")]
        error_message: String,
        provisioning: HostProvisioning,
    }
    HostProvisioning { state: String }
    AgentStatus { conditions: Conditions }
}

impl ClusterInstance {
    fn outcome(&self) -> &str {
        let provisioned = self.status.conditions.get("Provisioned");
        provisioned.map_or("", |it| &it.reason)
    }

    /// Until then, SiteConfig refuses every change of its spec.
    pub fn is_installed(&self) -> bool {
        self.outcome() == "Completed"
    }

    pub fn has_failed(&self) -> bool {
        matches!(self.outcome(), "Failed" | "TimedOut")
    }

    /// Why SiteConfig cannot make its objects, with the first that it could not write.
    pub fn obstacle(&self) -> Option<String> {
        const STEPS: [&str; 4] = [
            "ClusterInstanceValidated",
            "RenderedTemplates",
            "RenderedTemplatesValidated",
            "RenderedTemplatesApplied",
        ];
        let mut unmet = STEPS
            .iter()
            .filter_map(|it| self.status.conditions.if_false(it));
        let failed = unmet.find(|step| step.reason == "Failed")?;
        let mut manifests = self.status.manifests_rendered.iter();
        Some(match manifests.find(|it| it.status == "failed") {
            Some(it) => format!("{} {}: {}", it.kind, it.name, it.message),
            None => failed.cause(),
        })
    }
}

impl BareMetalHost {
    pub fn trouble(&self) -> Option<String> {
        let HostStatus {
            error_type,
            error_message,
            ..
        } = &self.status;
        (!error_message.is_empty()).then(|| format!("{error_type}: {error_message}"))
    }
}

impl Agent {
    /// What someone must mend before the host can be installed.
    pub fn trouble(&self) -> Option<&Condition> {
        const BAD: [(&str, &str); 5] = [
            ("Installed", "InstallationFailed"),
            ("Validated", "ValidationsFailing"),
            ("Validated", "ValidationsUserPending"),
            ("SpecSynced", "InputError"),
            ("Connected", "AgentIsDisconnected"),
        ];
        let said = |(name, reason): &(&str, &str)| {
            self.status
                .conditions
                .if_false(name)
                .filter(|it| it.reason == *reason)
        };
        // It falls silent when its host boots from the disk.
        BAD.iter()
            .find_map(said)
            .filter(|it| it.name != "Connected" || !self.has_begun())
    }

    fn has_begun(&self) -> bool {
        let installed = self.status.conditions.get("Installed");
        installed.is_some_and(|it| it.status == "True" || it.reason == "InstallationInProgress")
    }

    /// How far its host has come, while it is being installed.
    pub fn progress(&self) -> Option<&Condition> {
        self.status
            .conditions
            .if_false("Installed")
            .filter(|_| self.has_begun())
    }
}
