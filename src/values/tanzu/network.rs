//! The ranges, subnets and proxy of a Tanzu file.

use itertools::Itertools;

use super::{config::Config, translation::Translation};
use crate::{api::specs::to_json, cluster::settings::Range};

pub fn carry(config: &mut Config, cluster: &mut Translation) {
    let machines = match cluster.cloud.name {
        "aws" => "AWS_VPC_CIDR",
        "azure" => "AZURE_VNET_CIDR",
        _ => "VSPHERE_MACHINE_CIDR",
    };
    for (key, list) in [
        ("CLUSTER_CIDR", "clusterNetwork"),
        ("SERVICE_CIDR", "serviceNetwork"),
        (machines, "machineNetwork"),
    ] {
        if let Some(ranges) = config.get(key) {
            let items = ranges.items().map(|range| network_item(list, range));
            cluster.put(
                &format!("networking.{list}"),
                ranges.with_json(items.collect()),
            );
        }
    }
    let has_ipv6 = config
        .get("SERVICE_CIDR")
        .is_some_and(|ranges| ranges.text.contains(':'));
    config.parsed(
        "TKG_IP_FAMILY",
        |families| {
            (families.contains("ipv6") == has_ipv6 && families.starts_with("ipv")).then_some(())
        },
        "State ranges of the same families in CLUSTER_CIDR and SERVICE_CIDR.",
    );
    for key in [
        "CLUSTER_API_SERVER_PORT",
        "VSPHERE_CONTROL_PLANE_ENDPOINT_PORT",
    ] {
        config.parsed(
            key,
            |port| (port == "6443").then_some(()),
            "OpenShift's API is on 6443: drop the line.",
        );
    }
    match cluster.cloud.name {
        "aws" => carry_aws(config, cluster),
        "azure" => carry_azure(config, cluster),
        _ => {}
    }
}

/// One range, as the list `networking.<list>` spells it.
fn network_item(list: &str, range: &str) -> serde_json::Value {
    let host_prefix = match list {
        "serviceNetwork" => return range.into(),
        "machineNetwork" => None,
        _ if range.contains(':') => Some(64),
        _ => Some(23),
    };
    to_json(&Range {
        cidr: Some(range.into()),
        host_prefix,
        ..Range::default()
    })
}

fn carry_aws(config: &mut Config, cluster: &mut Translation) {
    let mut subnets = config.numbered("AWS_PRIVATE_SUBNET_ID");
    subnets.extend(config.numbered("AWS_PUBLIC_SUBNET_ID"));
    cluster.put_list("platform.*.subnets", &subnets);
    if let Some(vpc) = config.get("AWS_VPC_ID").filter(|_| subnets.is_empty()) {
        config.review.error(
            &vpc.origin,
            "AWS_VPC_ID has no effect without its subnets",
            "State AWS_PRIVATE_SUBNET_ID and AWS_PUBLIC_SUBNET_ID.",
        );
    }
    if let Some(private) = config.if_flag("AWS_LOAD_BALANCER_SCHEME_INTERNAL", true) {
        cluster.put("publish", private.with("Internal"));
    }
}

fn carry_azure(config: &mut Config, cluster: &mut Translation) {
    let Some(private) = config.if_flag("AZURE_ENABLE_PRIVATE_CLUSTER", true) else {
        return;
    };
    cluster.put("publish", private.with("Internal"));
    if let Some(off) = config.if_flag("AZURE_ENABLE_NODE_OUTBOUND_LB", false) {
        cluster.put("platform.*.outboundType", off.with("UserDefinedRouting"));
    }
}

pub fn carry_proxy(config: &mut Config, cluster: &mut Translation) {
    let (http, https) = (config.get("TKG_HTTP_PROXY"), config.get("TKG_HTTPS_PROXY"));
    // As in Tanzu, the first serves both unless the second is set.
    let https = https.as_ref().or(http.as_ref());
    if let Some(flag) = config.if_flag("TKG_HTTP_PROXY_ENABLED", https.is_none()) {
        let problem = "TKG_HTTP_PROXY_ENABLED disagrees with TKG_HTTP_PROXY";
        config
            .review
            .error(&flag.origin, problem, "State both, or neither.");
    }
    for (path, address) in [
        ("proxy.httpProxy", http.as_ref()),
        ("proxy.httpsProxy", https),
    ] {
        if let Some(address) = address {
            cluster.put(path, address.node());
        }
    }
    if let Some(exempt) = config.get("TKG_NO_PROXY").filter(|_| https.is_some()) {
        cluster.put("proxy.noProxy", exempt.with(&exempt.items().join(",")));
    }
    if let Some(authority) = config.base64("TKG_PROXY_CA_CERT") {
        let bundle = authority
            .text
            .trim()
            .lines()
            .map(|line| format!("{line}\n"))
            .join("");
        cluster.put(
            "install_config.additionalTrustBundle",
            authority.with(&bundle),
        );
    }
}
