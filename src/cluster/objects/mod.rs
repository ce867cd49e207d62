//! The objects of a group or an entry, as they would be on a hub that has none of them.

mod bare_metal;
mod blueprint;
mod deployment;
mod found_names;
pub mod group;
mod hive;
mod hosted;
mod ids;
mod install_config;
pub mod loans;
mod manifests;
mod pool;
pub mod secrets;
pub mod submariner;

pub use bare_metal::BareMetalObjects;
pub use blueprint::Blueprint;
pub use deployment::DeploymentObjects;
pub use found_names::{NodePools, SecretNames};
pub use hosted::HostedObjects;
pub use ids::{
    Revision, SUBMARINER, SecretRole, agent_role_id, bmc_secret, home, ids, machine_pool_id,
    manifests_id, named_pool_id, node_pool_id, trust_bundle_id,
};
pub use install_config::{InstallConfigSecret, settings_in};
pub use pool::PoolObjects;
pub use secrets::Secrets;
