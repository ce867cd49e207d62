//! The keys of an ACM credential that every cloud shares, and the keys by which an entry names
//! paths in a secret store.

pub const PULL_SECRET: &str = "pullSecret";
pub const PRIVATE_KEY: &str = "ssh-privatekey";
pub const PUBLIC_KEY: &str = "ssh-publickey";
pub const BASE_DOMAIN: &str = "baseDomain";
pub const TRUST_BUNDLE: &str = "additionalTrustBundle";
pub const PROXY_KEYS: [&str; 3] = ["httpProxy", "httpsProxy", "noProxy"];

pub const PULL_SECRET_PATH: &str = "pullSecretKeyPath";
pub const SSH_KEY_PATH: &str = "sshPrivateKeyPath";
