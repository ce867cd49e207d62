//! The hub that all scenarios share.

use acm_provision::cluster::ClusterKind;

use super::{
    component::{Component, Probe},
    play::MARK,
    support::*,
};

const VARIABLE: &str = "ACM_PROVISION_CONTRACT_KUBECONFIG";

pub struct ContractHub {
    pub api: Api,
    pub kubeconfig: String,
    /// The home of the local hub, if it is that.
    pub local: Option<Home>,
    components: Vec<Component>,
}

impl ContractHub {
    pub fn open() -> Result<Self, String> {
        let Ok(path) = std::env::var(VARIABLE) else {
            return Ok(Self::local());
        };
        let kubeconfig = std::fs::read_to_string(&path)
            .map_err(|error| format!("{VARIABLE}: {path}: {error}"))?;
        let api = Api::new(&kubeconfig);
        check_is_throw_away(&api)?;
        let components = Probe::run(&api);
        Ok(Self {
            api,
            kubeconfig,
            local: None,
            components,
        })
    }

    /// It plays every component, and simulates every cluster.
    fn local() -> Self {
        let mut home = Home::new();
        home.environment
            .push(("ACM_PROVISION_LOCAL_CLUSTERS", "0".into()));
        home.ok("local start");
        let kubeconfig = home.ok("local kubeconfig").out;
        let components = <Component as strum::VariantArray>::VARIANTS.into();
        Self {
            api: Api::new(&kubeconfig),
            kubeconfig,
            local: Some(home),
            components,
        }
    }

    pub fn has(&self, component: Component) -> bool {
        self.components.contains(&component)
    }
}

fn check_is_throw_away(api: &Api) -> Result<(), String> {
    for kind in ClusterKind::ALL.map(ClusterKind::api) {
        let is_anothers = |name: &String| !name.contains(MARK) && name != labels::LOCAL_CLUSTER;
        if let Some(name) = api.names(kind).into_iter().find(is_anothers) {
            return Err(format!(
                "{VARIABLE} must name a throw-away hub, and this one holds {}/{name}",
                kind.name
            ));
        }
    }
    Ok(())
}
