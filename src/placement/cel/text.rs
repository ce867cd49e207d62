//! Kubernetes' functions of regular expressions and of URLs.

use std::collections::HashMap;

use cel::{Env, ExecutionError, Value, objects::Opaque};
use http::Uri;
use percent_encoding::{AsciiSet, CONTROLS, percent_decode_str, utf8_percent_encode};
use regex::Regex;

use super::function::{Answer, Operands, declare, no_answer, opaque};

pub fn add_to(env: &mut Env) {
    declare! { env;
        member "find"/2 => |it| Ok(found(it, 1)?.pop().unwrap_or_default().into());
        member "findAll"/2 => find_all;
        member "findAll"/3 => find_all;

        global "url"/1 => |it| Url::parse(it.text(0)?).map(opaque);
        global "isURL"/1 => |it| Ok(Url::parse(it.text(0)?).is_ok().into());
        member "getScheme"/1 => |it| part(it, |url| url.scheme_str());
        member "getHost"/1 => |it| part(it, |url| url.authority()?.as_str().rsplit('@').next());
        member "getHostname"/1 => |it| part(it, |url| Some(url.host()?.trim_matches(['[', ']'])));
        member "getPort"/1 => |it| Ok(it.opaque::<Url>(0)?.uri.port().map(|port| port.to_string()).unwrap_or_default().into());
        member "getEscapedPath"/1 => escaped_path;
        member "getQuery"/1 => query;
    }
}

fn found(operands: &Operands, most: usize) -> Result<Vec<String>, ExecutionError> {
    let pattern = Regex::new(operands.text(1)?).map_err(no_answer)?;
    let matches = pattern.find_iter(operands.text(0)?).take(most);
    Ok(matches.map(|it| it.as_str().into()).collect())
}

fn find_all(operands: &Operands) -> Answer {
    let most = match operands.get(2) {
        Some(Value::Int(most)) => usize::try_from(*most).unwrap_or(usize::MAX),
        _ => usize::MAX,
    };
    Ok(found(operands, most)?.into())
}

/// A whole URL, or a path from its root.
#[derive(Debug, PartialEq, Eq)]
pub struct Url {
    uri: Uri,
    /// The library gives `/` for none.
    has_path: bool,
}

impl Opaque for Url {
    fn runtime_type_name(&self) -> &str {
        "kubernetes.URL"
    }
}

impl Url {
    pub fn parse(text: &str) -> Result<Self, ExecutionError> {
        const ESCAPED: &AsciiSet = &CONTROLS.add(b' ').add(b'"').add(b'<').add(b'>');
        let escaped = utf8_percent_encode(text, ESCAPED).to_string();
        let uri: Uri = escaped.parse().map_err(no_answer)?;
        if uri.scheme().is_none() && !text.starts_with('/') {
            return Err(no_answer("it has no scheme"));
        }
        let rest = text.split_once("://").map_or(text, |(_, rest)| rest);
        let has_path = rest
            .split(['?', '#'])
            .next()
            .is_some_and(|it| it.contains('/'));
        Ok(Self { uri, has_path })
    }
}

fn part(operands: &Operands, pick: fn(&Uri) -> Option<&str>) -> Answer {
    Ok(pick(&operands.opaque::<Url>(0)?.uri)
        .unwrap_or_default()
        .into())
}

fn escaped_path(operands: &Operands) -> Answer {
    let url = operands.opaque::<Url>(0)?;
    Ok(if url.has_path { url.uri.path() } else { "" }.into())
}

fn query(operands: &Operands) -> Answer {
    let decoded = |text: &str| {
        percent_decode_str(&text.replace('+', " "))
            .decode_utf8_lossy()
            .into_owned()
    };
    let query = operands.opaque::<Url>(0)?.uri.query().unwrap_or_default();
    let mut values = HashMap::<String, Vec<String>>::new();
    for pair in query.split('&').filter(|pair| !pair.is_empty()) {
        let (key, value) = pair.split_once('=').unwrap_or((pair, ""));
        values.entry(decoded(key)).or_default().push(decoded(value));
    }
    Ok(values.into())
}
