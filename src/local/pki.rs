//! The keys and certificates of one control plane.

use rcgen::{
    BasicConstraints, CertificateParams, CertifiedIssuer, DistinguishedName, DnType,
    ExtendedKeyUsagePurpose, IsCa, KeyPair,
};

type Authority = CertifiedIssuer<'static, KeyPair>;

/// The names of what [`generate`] gives.
pub const FILES: [&str; 10] = [
    "ca.crt",
    "etcd-ca.crt",
    "accounts.key",
    "accounts.pub",
    "server.crt",
    "server.key",
    "admin.crt",
    "admin.key",
    "etcd.crt",
    "etcd.key",
];

/// Each file's name and content. etcd has an authority of its own, so that no client of the API can
/// talk to it. The authorities' keys are not kept: nothing is ever signed later.
pub fn generate() -> Result<Vec<(String, String)>, rcgen::Error> {
    let (cluster, storage) = (authority("kubernetes")?, authority("etcd")?);
    let accounts = KeyPair::generate()?;
    let mut files = vec![
        ("ca.crt".into(), cluster.pem()),
        ("etcd-ca.crt".into(), storage.pem()),
        ("accounts.key".into(), accounts.serialize_pem()),
        ("accounts.pub".into(), accounts.public_key_pem()),
    ];
    for (name, group, issuer) in [
        ("server", None, &cluster),
        ("admin", Some("system:masters"), &cluster),
        ("etcd", None, &storage),
    ] {
        let key = KeyPair::generate()?;
        let mut params = named(name)?;
        if let Some(group) = group {
            params
                .distinguished_name
                .push(DnType::OrganizationName, group);
        }
        params.extended_key_usages = vec![
            ExtendedKeyUsagePurpose::ServerAuth,
            ExtendedKeyUsagePurpose::ClientAuth,
        ];
        files.push((format!("{name}.crt"), params.signed_by(&key, issuer)?.pem()));
        files.push((format!("{name}.key"), key.serialize_pem()));
    }
    Ok(files)
}

fn named(name: &str) -> Result<CertificateParams, rcgen::Error> {
    let mut params = CertificateParams::new(["127.0.0.1".into(), "localhost".into()])?;
    params.distinguished_name = DistinguishedName::new();
    params.distinguished_name.push(DnType::CommonName, name);
    Ok(params)
}

fn authority(name: &str) -> Result<Authority, rcgen::Error> {
    let mut params = named(&format!("acm-provision {name} authority"))?;
    params.is_ca = IsCa::Ca(BasicConstraints::Constrained(0));
    CertifiedIssuer::self_signed(params, KeyPair::generate()?)
}
