//! The requests that reading is made of: one object, one page, and what the hub serves.

use http::{Method, StatusCode};
use itertools::Itertools;
use k8s_openapi::apimachinery::pkg::{
    apis::meta::v1::{APIResourceList, ListMeta},
    version,
};
use rayon::prelude::*;
use serde::Deserialize;
use serde_json::value::RawValue;

use super::{
    Hub,
    request::{JSON, Request, api_path, if_found},
};
use crate::{
    api::{Id, Kind, Live, Query, kinds},
    error::Result,
};

const PAGE: &str = "1000";
const METADATA: &str =
    "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1,application/json";
const METADATA_LIST: &str =
    "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json";

#[derive(Default)]
pub(super) struct Page {
    pub objects: Vec<Live>,
    /// Asks for the next page. It is empty after the last.
    pub next: String,
    pub remaining: usize,
}

/// The field selector for the query's name, in which the name stays text.
pub(super) fn field_selector(query: &Query) -> String {
    if query.name.is_empty() {
        return String::new();
    }
    let name = query.name.replace('\\', r"\\");
    let name = name.replace(',', r"\,").replace('=', r"\=");
    format!("metadata.name={name}")
}

impl Hub {
    pub(super) async fn fetch(&self, id: &Id, metadata_only: bool) -> Result<Option<Live>> {
        let accepted = if metadata_only { METADATA } else { JSON };
        let request = Request::object(Method::GET, id)?.accepting(accepted);
        let body = self.body_about(id.kind, &request).await?;
        body.map(|body| self.live_of(&body, metadata_only))
            .transpose()
    }

    /// `None` if there is no such thing. A server refuses a user before it looks for the kind.
    async fn body_about(&self, kind: Kind, request: &Request) -> Result<Option<bytes::Bytes>> {
        let answer = if_found(self.send(request).await);
        let is_in_doubt = kind.is_optional() && answer.as_ref().is_err_and(|it| it.is_forbidden());
        if is_in_doubt && self.kinds_in(kind.api_version()).await?.is_empty() {
            return Ok(None);
        }
        answer
    }

    fn live_of(&self, json: &[u8], metadata_only: bool) -> Result<Live> {
        let live = self.decode_object(json)?;
        Ok(if metadata_only { live.outline() } else { live })
    }

    /// `None` if the hub does not serve the kind.
    pub(super) async fn page(&self, query: &Query, token: &str) -> Result<Option<Page>> {
        #[derive(Deserialize)]
        struct List<'a> {
            #[serde(default)]
            metadata: ListMeta,
            #[serde(borrow)]
            items: Option<Vec<&'a RawValue>>,
        }
        let accepted = match query.metadata_only {
            true => METADATA_LIST,
            false => JSON,
        };
        let request = Request::collection(Method::GET, query.kind, &query.namespace)
            .accepting(accepted)
            .with("labelSelector", &query.labels)
            .with("fieldSelector", &field_selector(query))
            .with("limit", PAGE)
            .with("continue", token);
        let Some(body) = self.body_about(query.kind, &request).await? else {
            return Ok(None);
        };
        let List { metadata, items } = self.decode(&body)?;
        let items = items.unwrap_or_default().into_par_iter().with_min_len(128);
        let objects = items.map(|raw| self.live_of(raw.get().as_bytes(), query.metadata_only));
        let remaining = metadata.remaining_item_count.unwrap_or(0);
        Ok(Some(Page {
            objects: objects.collect::<Result<_>>()?,
            next: metadata.continue_.unwrap_or_default(),
            remaining: remaining.try_into().unwrap_or(0),
        }))
    }

    /// `None` if the hub does not serve the kind.
    pub(super) async fn all_pages(&self, query: &Query) -> Result<Option<Vec<Live>>> {
        let (mut objects, mut token) = (Vec::new(), String::new());
        loop {
            let page = match self.page(query, &token).await {
                // The list outlived its snapshot: start over.
                Err(error) if error.has_status(StatusCode::GONE) && !token.is_empty() => {
                    (objects, token) = Default::default();
                    continue;
                }
                page => page?,
            };
            let Some(page) = page else { return Ok(None) };
            objects.extend(page.objects);
            if page.next.is_empty() {
                return Ok(Some(objects));
            }
            token = page.next;
        }
    }

    /// The body of a path outside the object tree, such as `/version`.
    pub async fn get_path(&self, path: &str) -> Result<bytes::Bytes> {
        self.send(&Request::new(Method::GET, path.into())).await
    }

    /// The version that the API server reports, such as `v1.34.3`.
    pub async fn version(&self) -> Result<String> {
        let body = self.get_path("/version").await?;
        Ok(self.decode::<version::Info>(&body)?.git_version)
    }

    /// The kinds that the hub serves in these API versions.
    pub async fn discover(
        &self,
        api_versions: impl IntoIterator<Item = impl AsRef<str>>,
    ) -> Result<Vec<Kind>> {
        let api_versions = api_versions.into_iter();
        let api_versions = api_versions.map(|version| version.as_ref().to_owned());
        let distinct = api_versions.unique().collect_vec();
        let served = self
            .each(distinct, |version| self.kinds_in(version))
            .await?;
        Ok(served.concat())
    }

    async fn kinds_in(&self, api_version: String) -> Result<Vec<Kind>> {
        let (group, version) = kinds::split(&api_version);
        let Some(body) = if_found(self.get_path(&api_path(group, version)).await)? else {
            return Ok(Vec::new());
        };
        let mut kinds = Vec::new();
        for resource in self.decode::<APIResourceList>(&body)?.resources {
            let is_subresource = resource.name.contains('/');
            if !is_subresource {
                let (name, plural) = (&resource.kind, &resource.name);
                kinds.push(Kind::new(&api_version, name, plural, resource.namespaced));
            }
        }
        Ok(kinds)
    }

    /// Those of `kinds` that the hub does not serve.
    pub async fn lacking(&self, kinds: &[Kind]) -> Result<Vec<Kind>> {
        let api_versions = kinds.iter().map(Kind::api_version).collect_vec();
        let served = self.discover(api_versions).await?;
        let kinds = kinds.iter().copied();
        Ok(kinds.filter(|kind| !served.contains(kind)).collect())
    }
}
