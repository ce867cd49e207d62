//! Credentials that can be told by how they are written.

use std::{borrow::Cow, ops::Range};

pub const HIDDEN: &str = "***";

pub type Spans = Vec<Range<usize>>;

/// `text` without passwords in URLs, and without private keys. It is fit for any message, our own
/// included.
pub fn unmistakable(text: &str) -> Cow<'_, str> {
    hide(text, [url_passwords(text), private_keys(text)].concat())
}

/// Text that a hub, an installer or a plugin wrote, also without the values of keys such as
/// `password`.
pub fn foreign(text: &str) -> Cow<'_, str> {
    hide(text, credentials(text))
}

/// An address without the `user:password@` before its host.
pub fn without_login(address: &str) -> String {
    let (scheme, rest) = address.split_at(address.find("://").map_or(0, |at| at + 3));
    let host = login(rest).map_or(0, |login| login.len() + 1);
    format!("{scheme}{}", &rest[host..])
}

pub fn credentials(text: &str) -> Spans {
    [
        url_passwords(text),
        private_keys(text),
        assigned_values(text),
        bearer_tokens(text),
    ]
    .concat()
}

/// Spans that touch or overlap become one mark.
pub fn hide(text: &str, mut spans: Spans) -> Cow<'_, str> {
    spans.retain(|span| !span.is_empty());
    if spans.is_empty() {
        return text.into();
    }
    spans.sort_by_key(|span| span.start);
    let mut shown = String::new();
    let mut done = 0;
    for span in spans {
        if span.start > done || done == 0 {
            shown.extend([&text[done..span.start], HIDDEN]);
        }
        done = done.max(span.end);
    }
    (shown + &text[done..]).into()
}

/// What stands before the `@` of an address that has lost its scheme. A password may hold any `/`
/// or `@`.
fn login(address: &str) -> Option<&str> {
    let (login, _) = address.rsplit_once('@')?;
    let (user, password) = login.split_once(':').unwrap_or((login, ""));
    let after_digits = password.trim_start_matches(|digit: char| digit.is_ascii_digit());
    let is_port = after_digits.len() < password.len() && after_digits.starts_with(['/', ',']);
    (!user.contains(['/', '[']) && !is_port).then_some(login)
}

fn ends_word(character: char) -> bool {
    character.is_whitespace() || matches!(character, '"' | '`')
}

fn url_passwords(text: &str) -> Spans {
    let mut spans = Spans::new();
    if !text.contains('@') {
        return spans;
    }
    let mut next = 0;
    for word in text.split_inclusive(ends_word) {
        let mut start = next;
        next += word.len();
        for (index, address) in word.split("://").enumerate() {
            let has_scheme = index > 0;
            if let Some(login) = login(address) {
                let end = start + login.len();
                match login.find(':') {
                    Some(colon) if has_scheme || has_port(&address[login.len() + 1..]) => {
                        spans.push(start + colon + 1..end)
                    }
                    // A token in place of a user.
                    None if has_scheme => spans.push(start..end),
                    _ => {}
                }
            }
            start += address.len() + "://".len();
        }
    }
    spans
}

/// Tells `bob:pw@proxy:3128` from the user `oidc:bob@example.com` and the image `app:1@sha256:0a`.
fn has_port(host: &str) -> bool {
    host.split_once(':').is_some_and(|(name, port)| {
        !name.starts_with("sha") && port.starts_with(|first: char| first.is_ascii_digit())
    })
}

fn private_keys(text: &str) -> Spans {
    const MARK: &str = "PRIVATE KEY-----";
    let mut spans = Spans::new();
    let mut done = 0;
    while let Some(found) = text[done..].find(MARK) {
        let body = done + found + MARK.len();
        let start = text[done..body]
            .rfind("-----BEGIN")
            .map(|start| done + start);
        done = body;
        if let Some(start) = start {
            done = text[body..]
                .find(MARK)
                .map_or(text.len(), |end| body + end + MARK.len());
            spans.push(start..done);
        }
    }
    spans
}

#[derive(Clone, Copy, PartialEq)]
pub enum Secrecy {
    Sure,
    /// The key is also a word of ordinary sentences, as in "cannot get token: timeout".
    Likely,
}

/// Whether a key such as `client_secret` or `VSPHERE_PASSWORD` holds a credential.
pub fn secrecy(key: &str) -> Option<Secrecy> {
    const SURE: [&str; 10] = [
        "password",
        "passwd",
        "passphrase",
        "clientsecret",
        "accesskey",
        "secretkey",
        "privatekey",
        "apikey",
        "accountkey",
        "keydata",
    ];
    const LIKELY: [&str; 5] = ["secret", "token", "authorization", "signature", "pwd"];
    let last = key.rsplit('.').next().unwrap_or(key);
    let folded = last.to_ascii_lowercase().replace(['_', '-'], "");
    if SURE.iter().any(|ending| folded.ends_with(ending)) {
        Some(Secrecy::Sure)
    } else if folded == "auth" || LIKELY.iter().any(|ending| folded.ends_with(ending)) {
        Some(Secrecy::Likely)
    } else {
        None
    }
}

/// The values in `key=value`, `key: value` and `"key": "value"`, however often their quotes were
/// escaped.
fn assigned_values(text: &str) -> Spans {
    let mut spans = Spans::new();
    for (at, separator) in text.match_indices([':', '=']) {
        if spans.last().is_some_and(|span| at < span.end) {
            continue;
        }
        let key = key_before(&text[..at]);
        let Some(mut secrecy) = secrecy(key) else {
            continue;
        };
        let mut rest = text[at + 1..].trim_start_matches([' ', '\t']);
        for filler in ["Invalid value: ", "Bearer ", "Basic "] {
            if let Some(value) = rest.strip_prefix(filler) {
                (rest, secrecy) = (value, Secrecy::Sure);
            }
        }
        let (span, is_quoted) = value_at(rest);
        let value = &rest[span.clone()];
        let may_be_prose = separator == ":" && !is_quoted;
        if !(names_a_secret(key, value) || (may_be_prose && is_prose(value, secrecy))) {
            let start = text.len() - rest.len();
            spans.push(start + span.start..start + span.end);
        }
    }
    spans
}

fn key_before(text: &str) -> &str {
    let text = text.trim_end_matches([' ', '\\', '"', '\'', ']']);
    let before =
        text.trim_end_matches(|last: char| last.is_ascii_alphanumeric() || "_-.".contains(last));
    &text[before.len()..]
}

/// Where the value that `text` starts with is, and whether it is in quotes.
fn value_at(text: &str) -> (Range<usize>, bool) {
    let unescaped = text.trim_start_matches('\\');
    if !unescaped.starts_with(['"', '\'']) {
        let word = text.split(ends_word).next().unwrap_or_default();
        let value = word.trim_end_matches([',', ';', '.', ')', '}', '\\']);
        let is_structure = value.starts_with(['{', '[']);
        return (0..if is_structure { 0 } else { value.len() }, false);
    }
    let (quote, inner) = text.split_at(text.len() - unescaped.len() + 1);
    let closing = inner
        .match_indices(quote)
        .map(|(at, _)| at)
        .find(|at| !inner[..*at].ends_with('\\'));
    let length = closing.or_else(|| inner.find('\n')).unwrap_or(inner.len());
    (quote.len()..quote.len() + length, true)
}

/// As in `secret=east/east-pull-secret`, which says where a credential is.
fn names_a_secret(key: &str, value: &str) -> bool {
    let is_of_a_name =
        |byte: u8| byte.is_ascii_lowercase() || byte.is_ascii_digit() || b"-./".contains(&byte);
    secrecy(key) == Some(Secrecy::Likely)
        && key.to_ascii_lowercase().ends_with("secret")
        && value.contains(['-', '/'])
        && value.bytes().all(is_of_a_name)
}

/// Whether a word after a colon goes on with the sentence.
fn is_prose(word: &str, secrecy: Secrecy) -> bool {
    const OF_VALIDATION: [&str; 8] = [
        "Required",
        "Forbidden",
        "Unsupported",
        "expected",
        "field",
        "invalid",
        "must",
        "not",
    ];
    match secrecy {
        Secrecy::Sure => OF_VALIDATION.contains(&word.trim_end_matches(':')),
        Secrecy::Likely => {
            let is_a_word = word.bytes().skip(1).all(|byte| byte.is_ascii_lowercase());
            word.len() < 6 || word.ends_with(':') || (is_a_word && word.len() < 16)
        }
    }
}

fn bearer_tokens(text: &str) -> Spans {
    let mut spans = Spans::new();
    for (at, mark) in text.match_indices("Bearer ") {
        let start = at + mark.len();
        let (span, _) = value_at(&text[start..]);
        let token = start + span.start..start + span.end;
        // `Bearer realm="..."` asks for one.
        if !text[token.clone()].starts_with("realm=")
            && !is_prose(&text[token.clone()], Secrecy::Likely)
        {
            spans.push(token);
        }
    }
    spans
}
