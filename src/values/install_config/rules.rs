//! The installer's rules that hold on every platform.

use super::{capabilities, machines, mirrors, proxy};
use crate::{
    api::{release::Minor, templates::Topology},
    formats,
    platform::{Cloud, Gate, Install, Pool, Standalone, bare_metal},
    schema::Review,
    values::network,
    yaml::Node,
};

/// The facts about an entry that its install-config does not hold.
pub struct Subject {
    pub cloud: &'static Cloud,
    pub minor: Minor,
    pub is_okd: bool,
    pub is_pool: bool,
}

/// A completed install-config as the rules see it. It reports what is wrong with the ranges.
pub fn view<'a>(config: &'a Node, subject: &Subject, review: &mut Review) -> Option<Install<'a>> {
    let name = subject.cloud.name;
    let pool = |(index, node)| Pool {
        node,
        is_control_plane: index == 0,
        machine: Node::at(node, "platform").and_then(|it| it.at(name)),
    };
    let pools = config
        .get("controlPlane")
        .into_iter()
        .chain(config.list("compute"));
    Some(Install {
        config,
        platform: config.get("platform")?.get(name)?,
        pools: pools.enumerate().map(pool).collect(),
        ranges: network::check(config, Topology::Standalone, subject.minor, review),
        minor: subject.minor,
        is_template: subject.is_pool,
    })
}

/// Reports what could not be installed, and in `doubts` what is legal only for a cluster that is.
pub fn check(install: &Install, subject: &Subject, review: &mut Review, doubts: &mut Review) {
    let (name, config) = (subject.cloud.name, install.config);
    match &subject.cloud.standalone {
        Some(cloud) => {
            machines::check(install, name, cloud, review);
            machines::check_one_worker(install, doubts);
            check_access(config, cloud, review);
            (cloud.check)(install, review);
        }
        None => bare_metal::check(install, review),
    }
    check_mtu(install, name, review);
    check_features(install, subject.is_okd, review);
    check_keys_and_certificates(install, review);
    capabilities::check(install, subject.cloud.standalone.is_some(), review);
    mirrors::check(config, review);
    proxy::check(install, review);
    let later = [
        ("imageDigestSources", (4, 14)),
        ("osImageStream", (4, 22)),
        ("pki", (5, 0)),
    ];
    install.note_later_keys(config, &later, review);
}

fn check_mtu(install: &Install, cloud: &str, review: &mut Review) {
    let may_be_set = || cloud == "aws" && network::is_ovn(install.config);
    let remedy = "It is for OVNKubernetes on AWS, from 1000 to 8901.";
    review.check_number(
        install.config,
        "networking.clusterNetworkMTU",
        |mtu| may_be_set() && (1000..=8901).contains(&mtu),
        remedy,
    );
}

fn check_access(config: &Node, cloud: &Standalone, review: &mut Review) {
    const SIDES: &str = "operatorPublishingStrategy";
    let remedy = "This platform does not offer it.";
    review.check(
        config,
        "publish",
        |it| cloud.publishing.contains(&it),
        remedy,
    );
    review.check(
        config,
        "credentialsMode",
        |it| cloud.credentials_modes.contains(&it),
        remedy,
    );
    if config.text("publish") != Some("Mixed") {
        return review.forbid(config, SIDES, "It goes with `publish: Mixed`.");
    }
    review.require(
        config,
        SIDES,
        "Say which of `apiserver` and `ingress` is Internal.",
    );
    let is_internal = |side| config.at(SIDES).and_then(|it| it.text(side)) == Some("Internal");
    if is_internal("apiserver") && is_internal("ingress") {
        review.check(
            config,
            "publish",
            |_| false,
            "With both sides Internal, write `publish: Internal`.",
        );
    }
}

fn check_features(install: &Install, is_okd: bool, review: &mut Review) {
    let config = install.config;
    review.check(
        config,
        "featureSet",
        |set| set != "OKD" || is_okd,
        "It is for releases of OKD.",
    );
    if config.text("featureSet") != Some("CustomNoUpgrade") {
        review.forbid(
            config,
            "featureGates",
            "They need `featureSet: CustomNoUpgrade`.",
        );
    }
    let is_setting = |gate: &str| {
        const TRUTHS: [&str; 12] = [
            "true", "false", "True", "False", "TRUE", "FALSE", "t", "f", "T", "F", "1", "0",
        ];
        gate.split_once('=')
            .is_some_and(|(_, value)| TRUTHS.contains(&value))
    };
    review.check_items(
        config,
        "featureGates",
        is_setting,
        "Write NAME=true or NAME=false.",
    );
    review.check(
        config,
        "osImageStream",
        |it| it.starts_with("centos") == is_okd,
        "OpenShift has rhel-9 and rhel-10, and OKD centos-10.",
    );
    let usual_stream = if install.minor < (5, 0) {
        "rhel-9"
    } else {
        "rhel-10"
    };
    if !is_okd && config.text("osImageStream") != Some(usual_stream) {
        install.gate(config, "osImageStream", Gate("OSStreams", (5, 0)), review);
    }
}

/// None of it is quoted, since it may be a private key pasted by mistake.
fn check_keys_and_certificates(install: &Install, review: &mut Review) {
    const SIGNER: &str = "pki.signerCertificates.key";
    let config = install.config;
    check_trust_bundle(config, review);
    if config.flag("fips") == Some(true)
        && config
            .text("sshKey")
            .is_some_and(formats::is_barred_by_fips)
    {
        review.error(
            config.origin_of("sshKey"),
            "`fips` does not allow this type of SSH key",
            "Use an RSA or an ECDSA key.",
        );
    }
    if !config.has("pki") {
        return;
    }
    install.gate(config, "pki", Gate::preview("ConfigurablePKI"), review);
    review.require(
        config,
        &format!("{SIGNER}.algorithm"),
        "Write RSA or ECDSA.",
    );
    if let Some(key) = config.at(SIGNER) {
        let (own, other) = match key.text("algorithm") {
            Some("RSA") => ("rsa.keySize", "ecdsa"),
            _ => ("ecdsa.curve", "rsa"),
        };
        review.require(key, own, "This algorithm needs it.");
        review.forbid(key, other, "It is for the other algorithm.");
        let is_size = |text: &str| {
            text.parse()
                .is_ok_and(|size: u32| (2048..=8192).contains(&size) && size.is_multiple_of(1024))
        };
        review.check(
            key,
            "rsa.keySize",
            is_size,
            "Choose a multiple of 1024, from 2048 to 8192.",
        );
    }
}

pub fn check_trust_bundle(config: &Node, review: &mut Review) {
    const BUNDLE: &str = "additionalTrustBundle";
    if let Some(Err(problem)) = config.text(BUNDLE).map(formats::check_trust_bundle) {
        review.error(
            config.origin_of(BUNDLE),
            format!("`{BUNDLE}` {problem}"),
            formats::CERTIFICATES_REMEDY,
        );
    }
}
