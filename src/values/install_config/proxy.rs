//! A cluster's proxy.

use std::net::IpAddr;

use ipnet::IpNet;
use url::{Host, Url};

use crate::{
    api::labels::is_dns_name,
    platform::{Install, RangeKind},
    schema::Review,
    values::network,
};

pub fn check(install: &Install, review: &mut Review) {
    let Some(proxy) = install.config.at("proxy") else {
        return;
    };
    if !proxy.has("httpsProxy") {
        review.require(
            proxy,
            "httpProxy",
            "State it or `httpsProxy`, or drop `proxy`.",
        );
    }
    for (key, schemes) in [
        ("httpProxy", &["http"][..]),
        ("httpsProxy", &["http", "https"]),
    ] {
        // The URL may hold a password, so it is not quoted.
        if let Some((problem, remedy)) =
            proxy.text(key).and_then(|url| fault(install, url, schemes))
        {
            review.error(proxy.origin_of(key), format!("`{key}` {problem}"), remedy);
        }
    }
    let is_list = |list: &str| {
        list == "*"
            || list
                .split(',')
                .all(|item| !item.contains(' ') && is_destination(item.trim()))
    };
    let remedy = "List domains, addresses and ranges with commas and no spaces. Write .example.com, not *.example.com.";
    review.check(proxy, "noProxy", is_list, remedy);
}

fn fault(install: &Install, url: &str, schemes: &[&str]) -> Option<(String, &'static str)> {
    let parsed = Url::parse(url)
        .ok()
        .filter(|it| schemes.contains(&it.scheme()) && !url.contains(char::is_whitespace));
    let Some(url) = parsed else {
        let problem = format!(
            "is not a URL that starts with {}://",
            schemes.join(":// or ")
        );
        return Some((
            problem,
            "Write it like http://proxy.example.com:3128, with any password percent-encoded.",
        ));
    };
    let address: IpAddr = match url.host()? {
        Host::Ipv4(address) => address.into(),
        Host::Ipv6(address) => address.into(),
        Host::Domain(_) => return None,
    };
    let own = install
        .ranges
        .iter()
        .filter(|range| range.kind != RangeKind::Machines);
    let mut own = own
        .map(|range| range.net)
        .chain(network::join_subnet(install.config));
    let range = own.find(|range| range.contains(&address))?;
    Some((
        format!("lies in the cluster's own {range}"),
        "Choose another range in `networking`.",
    ))
}

fn is_destination(item: &str) -> bool {
    let domain = item.strip_prefix('.').unwrap_or(item);
    is_dns_name(domain.strip_suffix('.').unwrap_or(domain))
        || item.parse::<IpAddr>().is_ok()
        || item.parse::<IpNet>().is_ok()
}
