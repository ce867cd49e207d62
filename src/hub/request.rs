//! One request: bounded in time, and sent again for as long as the fault may pass.

use std::{
    sync::{PoisonError, atomic::Ordering},
    time::Duration,
};

use backon::{BackoffBuilder, ExponentialBuilder};
use bytes::Bytes;
use http::{Method, StatusCode, header};
use http_body_util::BodyExt;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Deserialize;
use tokio::time::{Instant, timeout_at};

use super::{
    Hub, after,
    client::{login_error, unusable},
};
use crate::{
    api::{Id, Kind, Live, kinds, labels},
    error::{Error, Result},
    redact,
    text::{is_invisible, with_causes},
};

/// How long a hub that has answered before may stay away: enough for an API server to restart.
const PATIENCE: Duration = Duration::from_secs(60);
/// How long one that never has may take, so that a wrong address fails fast.
const FIRST_PATIENCE: Duration = Duration::from_secs(1);

pub const JSON: &str = "application/json";

pub struct Request {
    method: Method,
    uri: String,
    accept: &'static str,
    body: Option<(&'static str, Bytes)>,
    kind: Option<Kind>,
    /// Why it must not be sent: something in its address is not a name.
    flaw: Option<Error>,
}

/// Kubernetes' own kinds differ in what they allow, but all need one segment of a path. The kinds
/// of Hive and ACM are custom resources, which are named like domains.
fn check_name(kind: Kind, name: &str) -> Result<()> {
    let is_custom = [
        "hive.openshift.io",
        "hypershift.openshift.io",
        "open-cluster-management.io",
        kinds::OURS,
    ]
    .iter()
    .any(|domain| kind.group.ends_with(domain));
    let fits = |character: char| match is_custom {
        true => matches!(character, 'a'..='z' | '0'..='9' | '-' | '.'),
        false => !character.is_control() && !is_invisible(character),
    };
    if labels::is_path_segment(name) && name.chars().all(fits) {
        return Ok(());
    }
    Err(Error::usage(
        format!("`{name}` is not a name for a {}", kind.name),
        "Check its spelling.",
    ))
}

fn check_namespace(namespace: &str) -> Result<()> {
    if labels::is_dns_label(namespace) {
        return Ok(());
    }
    Err(Error::usage(
        format!("`{namespace}` is not a name for a namespace"),
        "Check its spelling.",
    ))
}

fn escape(text: &str) -> impl std::fmt::Display {
    const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_');
    utf8_percent_encode(text, RESERVED)
}

/// The path of an API version, such as `/apis/hive.openshift.io/v1`.
pub fn api_path(group: &str, version: &str) -> String {
    if group.is_empty() {
        format!("/api/{}", escape(version))
    } else {
        format!("/apis/{}/{}", escape(group), escape(version))
    }
}

impl Request {
    pub fn new(method: Method, path: String) -> Self {
        Self {
            method,
            uri: path,
            accept: JSON,
            body: None,
            kind: None,
            flaw: None,
        }
    }

    /// All objects of a kind; those in `namespace` unless it is empty.
    pub fn collection(method: Method, kind: Kind, namespace: &str) -> Self {
        let mut request = Self::new(method, api_path(kind.group, kind.version));
        request.kind = Some(kind);
        if !namespace.is_empty() {
            request.flaw = check_namespace(namespace).err();
            request = request.below("namespaces").below(namespace);
        }
        request.below(kind.plural)
    }

    /// Refuses a name that would make the path mean something else, such as the whole collection.
    pub fn object(method: Method, id: &Id) -> Result<Self> {
        check_name(id.kind, &id.name)?;
        if id.kind.namespaced && !labels::is_dns_label(&id.namespace) {
            return Err(Error::usage(
                format!("`{}` is not a name for a {}", id.path(), id.kind.name),
                "Check its spelling.",
            ));
        }
        Ok(Self::collection(method, id.kind, &id.namespace).below(&id.name))
    }

    pub fn below(mut self, segment: &str) -> Self {
        self.uri = format!("{}/{}", self.uri, escape(segment));
        self
    }

    /// Adds a query parameter, unless its value is empty.
    pub fn with(mut self, key: &str, value: &str) -> Self {
        if key == "fieldSelector"
            && let Some((kind, name)) = self.kind.zip(value.strip_prefix("metadata.name="))
        {
            self.flaw = self.flaw.or(check_name(kind, name).err());
        }
        if !value.is_empty() {
            let separator = if self.uri.contains('?') { '&' } else { '?' };
            self.uri = format!("{}{separator}{key}={}", self.uri, escape(value));
        }
        self
    }

    pub fn accepting(self, accept: &'static str) -> Self {
        Self { accept, ..self }
    }

    pub fn body(self, content_type: &'static str, body: String) -> Self {
        Self {
            body: Some((content_type, body.into())),
            ..self
        }
    }

    fn build(&self) -> http::Result<http::Request<kube::client::Body>> {
        let request = http::Request::builder()
            .method(&self.method)
            .uri(&self.uri)
            .header(header::ACCEPT, self.accept);
        match &self.body {
            Some((content_type, body)) => request
                .header(header::CONTENT_TYPE, *content_type)
                .body(body.clone().into()),
            None => request.body(kube::client::Body::empty()),
        }
    }
}

enum Fault {
    Final(Error),
    /// It may pass; the server may have said when.
    Passing(Error, Option<Duration>),
}

impl Hub {
    pub(super) async fn send(&self, request: &Request) -> Result<Bytes> {
        if let Some(flaw) = &request.flaw {
            return Err(flaw.clone());
        }
        let pauses = ExponentialBuilder::new()
            .with_min_delay(Duration::from_millis(20))
            .with_max_delay(Duration::from_secs(2));
        let mut pauses = pauses.with_jitter().without_max_times().build();
        let mut failing_since = None;
        // The place is kept through the pauses, so that a hub that throttles gets fewer requests.
        let _place = self.in_flight.acquire().await;
        loop {
            let began = Instant::now();
            let (error, asked) = match self.attempt(request).await {
                Ok(body) => return Ok(body),
                Err(Fault::Final(error)) => return Err(error),
                Err(Fault::Passing(error, asked)) => (error, asked),
            };
            let patience = if self.link.answered.load(Ordering::Relaxed) {
                PATIENCE
            } else {
                FIRST_PATIENCE
            };
            let throttled = error.has_status(StatusCode::TOO_MANY_REQUESTS);
            let pause = asked.max(pauses.next()).unwrap_or_default().min(PATIENCE);
            if Instant::now() + pause >= self.limits.deadline {
                let cause = error.into_findings().remove(0).problem;
                return Err(Error::timed_out(format!("timed out: {cause}")));
            } else if failing_since.get_or_insert(began).elapsed() > patience && !throttled {
                return Err(error);
            }
            tokio::time::sleep(pause).await;
        }
    }

    /// Whether a path such as `/readyz` answers with success, at the first try.
    pub async fn probe(&self, path: &str) -> bool {
        self.attempt(&Request::new(Method::GET, path.into()))
            .await
            .is_ok()
    }

    async fn attempt(&self, request: &Request) -> Result<Bytes, Fault> {
        let began = Instant::now();
        let exchange = async {
            let (head, body) = self
                .link
                .client
                .send(request.build().map_err(kube::Error::HttpError)?)
                .await?
                .into_parts();
            Ok((head, body.collect().await?.to_bytes()))
        };
        let unreachable = |cause: &str| {
            self.events
                .detail(2, format!("{} {}: {cause}", request.method, request.uri));
            let remedy = super::tls::remedy(cause).unwrap_or("Check the context, the network and that the hub is up. To rehearse without a hub, use --local.");
            Fault::Passing(
                Error::failed(format!("cannot reach {}: {cause}", self.name), remedy),
                None,
            )
        };
        let (head, body) = match timeout_at(
            after(self.limits.request_timeout).min(self.limits.deadline),
            exchange,
        )
        .await
        {
            Ok(Ok(answer)) => answer,
            Ok(Err(error))
                if login_error(&error).is_some() || matches!(error, kube::Error::HttpError(_)) =>
            {
                return Err(Fault::Final(unusable(&self.name, &error)));
            }
            Ok(Err(error)) => {
                return Err(unreachable(
                    with_causes(&error).trim_start_matches("ServiceError: "),
                ));
            }
            Err(_) if Instant::now() >= self.limits.deadline => {
                let path = request.uri.split('?').next().unwrap_or_default();
                return Err(Fault::Final(Error::timed_out(format!(
                    "timed out waiting for {} to answer {} {path}",
                    self.name, request.method
                ))));
            }
            Err(_) => return Err(unreachable("it does not answer")),
        };
        self.link.answered.store(true, Ordering::Relaxed);
        self.events.detail(
            2,
            format!(
                "{} {} {} in {:.0?}",
                request.method,
                request.uri,
                head.status,
                began.elapsed()
            ),
        );
        if head.status.is_success() {
            head.headers
                .get_all(header::WARNING)
                .iter()
                .filter_map(|value| value.to_str().ok())
                .for_each(|w| self.warn(request, w));
            return Ok(body);
        }
        let message = match serde_json::from_slice::<kube::core::Status>(&body) {
            Ok(status) if !status.message.is_empty() => redact::foreign(&status.message).into(),
            _ => format!(
                "{} answered {} to {} {}",
                self.name, head.status, request.method, request.uri
            ),
        };
        // The server calls a field of the wrong name or type an internal error.
        let passing = matches!(head.status.as_u16(), 429 | 500 | 502..=504)
            && !message.contains("failed to create typed patch");
        let asked = head
            .headers
            .get(header::RETRY_AFTER)
            .and_then(|value| value.to_str().ok()?.parse().ok());
        let error = Error::Rejected {
            code: head.status.as_u16(),
            message,
        };
        Err(if passing {
            Fault::Passing(error, asked.map(Duration::from_secs))
        } else {
            Fault::Final(error)
        })
    }

    /// Passes on each of the server's warnings once, except those about a Secret, which might quote
    /// it.
    fn warn(&self, request: &Request, header: &str) {
        let warning = header
            .trim_start_matches("299 - ")
            .trim_matches('"')
            .replace("\\\"", "\"");
        let mut seen = self
            .link
            .warnings
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        if !request.uri.contains("/secrets") && seen.insert(warning.clone()) {
            let warning = redact::foreign(&warning);
            self.events.notice(format!("the hub warns: {warning}"));
        }
    }

    pub(super) fn decode<'a, T: Deserialize<'a>>(&self, body: &'a [u8]) -> Result<T> {
        serde_json::from_slice(body).map_err(|_| self.garbled())
    }

    pub(super) fn decode_object(&self, json: &[u8]) -> Result<Live> {
        str::from_utf8(json)
            .ok()
            .and_then(|json| Live::parse(json).ok())
            .ok_or_else(|| self.garbled())
    }

    fn garbled(&self) -> Error {
        Error::failed(
            format!("{} does not answer like a Kubernetes API server", self.name),
            "Check the context's address.",
        )
    }
}

/// Turns "not found" into `None`.
pub fn if_found<T>(result: Result<T>) -> Result<Option<T>> {
    match result {
        Err(error) if error.is_not_found() => Ok(None),
        other => other.map(Some),
    }
}
