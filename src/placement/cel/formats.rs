//! Kubernetes' named formats of text.

use base64::{Engine, prelude::BASE64_STANDARD};
use cel::{
    Env, Value,
    objects::{Opaque, OptionalValue},
};
use k8s_openapi::jiff::{Timestamp, civil::Date};

use super::{
    function::{Answer, Operands, declare, opaque},
    text::Url,
};
use crate::api::labels::{is_dns_label, is_dns_name, is_label_key, is_label_value};

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::EnumString, strum::Display)]
#[strum(serialize_all = "camelCase")]
enum Format {
    Dns1123Label,
    Dns1123Subdomain,
    Dns1035Label,
    Dns1123LabelPrefix,
    Dns1123SubdomainPrefix,
    Dns1035LabelPrefix,
    QualifiedName,
    LabelValue,
    Uri,
    Uuid,
    Byte,
    Date,
    Datetime,
}

pub fn add_to(env: &mut Env) {
    declare! { env;
        global "format.dns1123Label"/0 => |_| Ok(opaque(Format::Dns1123Label));
        global "format.dns1123Subdomain"/0 => |_| Ok(opaque(Format::Dns1123Subdomain));
        global "format.dns1035Label"/0 => |_| Ok(opaque(Format::Dns1035Label));
        global "format.dns1123LabelPrefix"/0 => |_| Ok(opaque(Format::Dns1123LabelPrefix));
        global "format.dns1123SubdomainPrefix"/0 => |_| Ok(opaque(Format::Dns1123SubdomainPrefix));
        global "format.dns1035LabelPrefix"/0 => |_| Ok(opaque(Format::Dns1035LabelPrefix));
        global "format.qualifiedName"/0 => |_| Ok(opaque(Format::QualifiedName));
        global "format.labelValue"/0 => |_| Ok(opaque(Format::LabelValue));
        global "format.uri"/0 => |_| Ok(opaque(Format::Uri));
        global "format.uuid"/0 => |_| Ok(opaque(Format::Uuid));
        global "format.byte"/0 => |_| Ok(opaque(Format::Byte));
        global "format.date"/0 => |_| Ok(opaque(Format::Date));
        global "format.datetime"/0 => |_| Ok(opaque(Format::Datetime));
        global "format.named"/1 => |it| Ok(optional(it.text(0)?.parse::<Format>().ok().map(opaque)));
        member "validate"/2 => validate;
    }
}

impl Opaque for Format {
    fn runtime_type_name(&self) -> &str {
        "kubernetes.NamedFormat"
    }
}

impl Format {
    fn admits(self, text: &str) -> bool {
        // A prefix is completed with a random ending.
        let completed = || match text.strip_suffix('-').filter(|start| !start.is_empty()) {
            Some(start) => format!("{start}a"),
            None => text.into(),
        };
        match self {
            Self::Dns1123Label => is_dns_label(text),
            Self::Dns1123Subdomain => is_dns_name(text),
            Self::Dns1035Label => is_dns_label(text) && text.starts_with(char::is_alphabetic),
            Self::Dns1123LabelPrefix => Self::Dns1123Label.admits(&completed()),
            Self::Dns1123SubdomainPrefix => Self::Dns1123Subdomain.admits(&completed()),
            Self::Dns1035LabelPrefix => Self::Dns1035Label.admits(&completed()),
            Self::QualifiedName => is_label_key(text),
            Self::LabelValue => is_label_value(text),
            Self::Uri => Url::parse(text).is_ok(),
            Self::Uuid => {
                let digits = text.replace('-', "");
                digits.len() == 32 && hex::decode(digits).is_ok()
            }
            Self::Byte => !text.is_empty() && BASE64_STANDARD.decode(text).is_ok(),
            Self::Date => text.len() == 10 && text.parse::<Date>().is_ok(),
            Self::Datetime => text.parse::<Timestamp>().is_ok(),
        }
    }
}

fn optional(value: Option<Value>) -> Value {
    opaque(value.map_or_else(OptionalValue::none, OptionalValue::of))
}

/// Nothing, or a list of what is wrong.
fn validate(operands: &Operands) -> Answer {
    let format = operands.opaque::<Format>(0)?;
    let is_wrong = !format.admits(operands.text(1)?);
    Ok(optional(
        is_wrong.then(|| vec![format!("it is not a {format}")].into()),
    ))
}
