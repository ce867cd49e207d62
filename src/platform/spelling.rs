//! How the installer wants hosts, endpoints and IDs to be written, on any cloud.

use std::net::IpAddr;

use url::Url;

use crate::api::labels::is_dns_name;

pub const HOST_REMEDY: &str =
    "Write its host name in lower case, or its address, with no scheme or port.";

pub fn is_host(text: &str) -> bool {
    is_dns_name(text) || text.parse::<IpAddr>().is_ok()
}

/// The path of a service's address, which is of HTTPS and has no query.
pub fn endpoint_path(address: &str) -> Option<String> {
    let scheme = if address.contains("://") {
        ""
    } else {
        "https://"
    };
    let url = Url::parse(&format!("{scheme}{address}")).ok()?;
    (url.scheme() == "https" && url.query().is_none()).then(|| url.path().into())
}

pub fn is_uuid(text: &str) -> bool {
    let is_hex = text.chars().all(|it| it == '-' || it.is_ascii_hexdigit());
    is_hex && text.split('-').map(str::len).eq([8, 4, 4, 4, 12])
}
