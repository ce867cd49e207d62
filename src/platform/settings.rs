//! A cloud's settings once they are checked: typed where we reason about them, and otherwise as
//! they were stated.

use serde::{Serialize, de::DeserializeOwned};
use serde_json::Value;

use super::defaults::Defaults;
use crate::{api::specs::to_json, yaml::Node};

/// Declares structs that write back exactly what they were read from. Each field is optional, since
/// even an empty value differs from none, and `other` holds the settings that only pass through.
macro_rules! settings {
    ($(
        $(#[$attribute:meta])*
        $visibility:vis struct $name:ident { $($(#[$field_attribute:meta])* $field:ident: $type:ty),* $(,)? }
    )*) => {$(
        $(#[$attribute])*
        #[derive(Clone, Default, serde::Deserialize, serde::Serialize)]
        #[serde(rename_all = "camelCase")]
        $visibility struct $name {
            $(
                $(#[$field_attribute])*
                #[serde(skip_serializing_if = "Option::is_none")]
                $visibility $field: Option<$type>,
            )*
            #[serde(flatten)]
            $visibility other: $crate::api::specs::Fields,
        }
    )*};
}
pub(crate) use settings;

/// A text setting, unless it is empty.
pub fn stated(text: &Option<String>) -> Option<&str> {
    text.as_deref().filter(|text| !text.is_empty())
}

/// A list setting, which is empty if it is unstated.
pub fn listed<T>(list: &Option<Vec<T>>) -> &[T] {
    list.as_deref().unwrap_or_default()
}

/// A cloud's settings as the install-config has them.
pub trait AsStated {
    /// `platform.<name>` of the install-config.
    fn platform(&self) -> Value;
    /// `platform.<name>` of its workers.
    fn workers(&self) -> Value;
}

/// The parts of an install-config that belong to its cloud.
pub trait CloudSettings: AsStated + Send + Sync {
    fn region(&self) -> Option<&str>;
    /// `spec.platform.<name>` of a ClusterDeployment or ClusterPool, without its Secrets.
    fn hive_platform(&self) -> Value;
    /// `spec.platform.<name>` of the workers' MachinePool, or why Hive would mishandle such
    /// workers.
    fn hive_workers(&self, defaults: &Defaults) -> Result<Value, &'static str>;
    /// As [`Self::hive_workers`], for a pool whose machines Hive itself makes from these settings.
    fn hive_pool(&self, defaults: &Defaults) -> Result<Value, &'static str> {
        // Their shape has only the keys of a MachinePool.
        let mut machine = self.workers();
        json_patch::merge(&mut machine, &self.hive_workers(defaults)?);
        Ok(machine)
    }

    /// Whether Hive logs in with a Secret of the cluster's.
    fn needs_login(&self) -> bool {
        true
    }

    /// The key that Hive adds to [`Self::hive_platform`], with what it would derive for it. It does
    /// so once, and from then on reads only that.
    fn hive_derived(&self) -> Option<(&'static str, Value)> {
        None
    }
    /// The zone of one of the workers' MachineSets, if the entry leaves it to Hive to spread them
    /// over all zones, whether or not those offer their type.
    fn unchosen_zone(&self, _machine_set: &str) -> Option<String> {
        None
    }
}

/// What each cloud implements [`CloudSettings`] for, with its own two types.
pub(super) struct Settings<Platform, Machine> {
    pub platform: Platform,
    pub workers: Machine,
}

impl<Platform: Serialize, Machine: Serialize> AsStated for Settings<Platform, Machine> {
    fn platform(&self) -> Value {
        to_json(&self.platform)
    }

    fn workers(&self) -> Value {
        to_json(&self.workers)
    }
}

/// Takes `platform.<name>` of an install-config, and of its workers.
pub type Read = fn(Node, Node) -> serde_json::Result<Box<dyn CloudSettings>>;

pub(super) fn read<P, M>(
    platform: Node,
    workers: Node,
) -> serde_json::Result<Box<dyn CloudSettings>>
where
    P: DeserializeOwned + 'static,
    M: DeserializeOwned + 'static,
    Settings<P, M>: CloudSettings,
{
    Ok(Box::new(Settings::<P, M> {
        platform: platform.into_typed()?,
        workers: workers.into_typed()?,
    }))
}
