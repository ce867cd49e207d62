//! Reading objects: by kind where that is cheaper and allowed, else one by one.

use std::collections::{BTreeMap, BTreeSet};

use futures::future::try_join_all;
use http::{Method, StatusCode};
use itertools::Itertools;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::{APIResourceList, ListMeta};
use serde::Deserialize;
use serde_json::value::RawValue;

use super::{
    Hub,
    request::{JSON, Request, api_path, if_found},
};
use crate::{
    api::{Id, Kind, Live, Snapshot, View, kinds},
    error::{Error, Result, unless_forbidden},
};

const PAGE: &str = "1000";
/// Up to this many objects of a kind are fetched by name, whatever else the hub holds.
const FEW: usize = 8;
/// About how many listed objects cost as much as one fetched by name.
const LISTED_PER_GET: usize = 20;
const METADATA: &str =
    "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1,application/json";
const METADATA_LIST: &str =
    "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json";

/// Some objects of one kind. An empty field asks for all.
#[derive(Clone, Debug)]
pub struct Query {
    pub kind: Kind,
    pub namespace: String,
    pub labels: String,
    pub fields: String,
    pub metadata_only: bool,
}

impl From<Kind> for Query {
    fn from(kind: Kind) -> Self {
        Self {
            kind,
            namespace: String::new(),
            labels: String::new(),
            fields: String::new(),
            metadata_only: false,
        }
    }
}

impl Query {
    pub fn all(kind: Kind) -> Self {
        kind.into()
    }

    /// The narrowest query that finds all of `ids`, which are of `kind`.
    pub fn covering<'a>(kind: Kind, ids: impl Iterator<Item = &'a Id> + Clone) -> Self {
        let query = Self::all(kind).within(
            ids.clone()
                .map(|id| &*id.namespace)
                .all_equal_value()
                .unwrap_or_default(),
        );
        match ids.map(|id| &id.name).all_equal_value() {
            Ok(name) => query.named(name),
            Err(_) => query,
        }
    }

    pub fn within(self, namespace: &str) -> Self {
        Self {
            namespace: namespace.into(),
            ..self
        }
    }

    pub fn named(self, name: &str) -> Self {
        let name = name
            .replace('\\', r"\\")
            .replace(',', r"\,")
            .replace('=', r"\=");
        Self {
            fields: format!("metadata.name={name}"),
            ..self
        }
    }

    /// `selector` is made of checked label keys and values only.
    pub fn labelled(self, selector: impl Into<String>) -> Self {
        Self {
            labels: selector.into(),
            ..self
        }
    }

    pub fn metadata(self) -> Self {
        Self {
            metadata_only: true,
            ..self
        }
    }

    pub(super) fn is_whole(&self) -> bool {
        self.namespace.is_empty() && self.labels.is_empty() && self.fields.is_empty()
    }
}

struct Page {
    objects: Vec<Live>,
    next: String,
    remaining: usize,
}

impl Hub {
    pub async fn get_live(&self, id: &Id) -> Result<Option<Live>> {
        self.fetch(id, false).await
    }

    pub async fn get<T: View>(&self, namespace: &str, name: &str) -> Result<Option<T>> {
        Ok(self
            .get_live(&T::KIND.id(namespace, name))
            .await?
            .map(|live| live.to_view()))
    }

    async fn fetch(&self, id: &Id, metadata_only: bool) -> Result<Option<Live>> {
        let request = Request::object(Method::GET, id)?.accepting(if metadata_only {
            METADATA
        } else {
            JSON
        });
        if_found(self.send(&request).await)?
            .map(|body| self.decode_object(&body))
            .transpose()
    }

    /// The body of a path outside the object tree, such as `/version`.
    pub async fn get_path(&self, path: &str) -> Result<bytes::Bytes> {
        self.send(&Request::new(Method::GET, path.into())).await
    }

    /// The version that the API server reports, such as `v1.34.3`.
    pub async fn version(&self) -> Result<String> {
        Ok(self
            .decode::<k8s_openapi::apimachinery::pkg::version::Info>(
                &self.get_path("/version").await?,
            )?
            .git_version)
    }

    /// `None` if the hub does not serve the kind.
    async fn page(&self, query: &Query, token: &str) -> Result<Option<Page>> {
        #[derive(Deserialize)]
        struct List<'a> {
            #[serde(default)]
            metadata: ListMeta,
            #[serde(borrow)]
            items: Option<Vec<&'a RawValue>>,
        }
        let request = Request::collection(Method::GET, query.kind, &query.namespace)
            .accepting(if query.metadata_only {
                METADATA_LIST
            } else {
                JSON
            })
            .with("labelSelector", &query.labels)
            .with("fieldSelector", &query.fields)
            .with("limit", PAGE)
            .with("continue", token);
        let Some(body) = if_found(self.send(&request).await)? else {
            return Ok(None);
        };
        let List { metadata, items } = self.decode(&body)?;
        Ok(Some(Page {
            objects: items
                .into_iter()
                .flatten()
                .map(|raw| self.decode_object(raw.get().as_bytes()))
                .try_collect()?,
            next: metadata.continue_.unwrap_or_default(),
            remaining: metadata
                .remaining_item_count
                .unwrap_or(0)
                .try_into()
                .unwrap_or(0),
        }))
    }

    /// `None` if the hub does not serve the kind.
    pub async fn list_if_served(&self, query: &Query) -> Result<Option<Vec<Live>>> {
        let (mut objects, mut token) = (Vec::new(), String::new());
        loop {
            match self.page(query, &token).await {
                // The list outlived its snapshot: start over.
                Err(error) if error.has_status(StatusCode::GONE) && !token.is_empty() => {
                    (objects, token) = Default::default()
                }
                Err(error) => return Err(error),
                Ok(None) => return Ok(None),
                Ok(Some(page)) => {
                    objects.extend(page.objects);
                    if page.next.is_empty() {
                        return Ok(Some(objects));
                    }
                    token = page.next;
                }
            }
        }
    }

    pub async fn list(&self, query: impl Into<Query>) -> Result<Vec<Live>> {
        Ok(self
            .list_if_served(&query.into())
            .await?
            .unwrap_or_default())
    }

    /// Lists all at once.
    pub async fn survey(
        &self,
        queries: impl IntoIterator<Item = impl Into<Query>>,
    ) -> Result<Snapshot> {
        let mut inventory = Snapshot::default();
        match self.survey_into(&mut inventory, queries).await?.pop() {
            Some((_, forbidden)) => Err(forbidden),
            None => Ok(inventory),
        }
    }

    /// Lists all at once, and returns the lists that the user has no right to.
    pub async fn survey_into(
        &self,
        inventory: &mut Snapshot,
        queries: impl IntoIterator<Item = impl Into<Query>>,
    ) -> Result<Vec<(Kind, Error)>> {
        let queries: Vec<Query> = queries.into_iter().map(Into::into).collect();
        let lists = futures::future::join_all(
            queries
                .iter()
                .map(|query| self.list_if_served(query))
                .collect_vec(),
        )
        .await;
        let mut denied = Vec::new();
        for (query, list) in queries.iter().zip(lists) {
            match list {
                Err(error) if error.is_forbidden() => denied.push((query.kind, error)),
                Err(error) => return Err(error),
                Ok(None) => inventory.mark_unserved(query.kind),
                Ok(Some(objects)) => {
                    inventory.insert_all(query.kind, objects);
                    if query.is_whole() {
                        inventory.mark_complete(query.kind);
                    }
                }
            }
        }
        Ok(denied)
    }

    /// Makes `inventory` know each of `ids`, and returns those that the user may not read.
    pub async fn load(
        &self,
        inventory: &mut Snapshot,
        ids: impl IntoIterator<Item = Id>,
    ) -> Result<Vec<(Id, Error)>> {
        self.load_as(inventory, ids.into_iter().collect(), false)
            .await
    }

    /// As [`Self::load`], for when it only matters whether they exist.
    pub async fn load_metadata(
        &self,
        inventory: &mut Snapshot,
        ids: Vec<Id>,
    ) -> Result<Vec<(Id, Error)>> {
        self.load_as(inventory, ids, true).await
    }

    /// As [`Self::load`], for when nothing may stay unknown.
    pub async fn load_all(
        &self,
        inventory: &mut Snapshot,
        ids: impl IntoIterator<Item = Id>,
    ) -> Result<()> {
        self.load(inventory, ids)
            .await?
            .pop()
            .map_or(Ok(()), |(_, forbidden)| Err(forbidden))
    }

    async fn load_as(
        &self,
        inventory: &mut Snapshot,
        ids: Vec<Id>,
        metadata_only: bool,
    ) -> Result<Vec<(Id, Error)>> {
        let mut by_kind = BTreeMap::<_, BTreeSet<Id>>::new();
        for id in ids {
            if inventory.is_known(&id) {
                continue;
            } else if id.home().is_some_and(|home| inventory.is_absent(&home)) {
                inventory.mark_absent(id);
            } else {
                by_kind
                    .entry((id.kind, id.kind.version))
                    .or_default()
                    .insert(id);
            }
        }
        let reads = by_kind
            .into_iter()
            .map(|((kind, _), ids)| self.read_kind(kind, ids, metadata_only));
        let mut denied = Vec::new();
        for (id, found) in try_join_all(reads.collect_vec())
            .await?
            .into_iter()
            .flatten()
        {
            match found {
                Ok(Some(live)) => inventory.insert(id.kind, live),
                Ok(None) => inventory.mark_absent(id),
                Err(error) => denied.push((id, error)),
            }
        }
        Ok(denied)
    }

    /// Lists for as long as that is cheaper than fetching the rest, so the cost follows the job and not the hub.
    async fn read_kind(
        &self,
        kind: Kind,
        mut ids: BTreeSet<Id>,
        metadata_only: bool,
    ) -> Result<Vec<(Id, Result<Option<Live>>)>> {
        let query = Query {
            metadata_only,
            ..Query::covering(kind, ids.iter())
        };
        let (mut found, mut token) = (Vec::new(), String::new());
        while ids.len() > FEW {
            let page = match self.page(&query, &token).await {
                Err(error) if error.has_status(StatusCode::GONE) => None,
                other => unless_forbidden(other)?,
            };
            let Some(page) = page else { break };
            let page = page.unwrap_or(Page {
                objects: Vec::new(),
                next: String::new(),
                remaining: 0,
            });
            found.extend(
                page.objects
                    .into_iter()
                    .filter_map(|live| Some((ids.take(&live.id(kind))?, Ok(Some(live))))),
            );
            if page.next.is_empty() {
                found.extend(
                    std::mem::take(&mut ids)
                        .into_iter()
                        .map(|id| (id, Ok(None))),
                );
            } else if page.remaining > ids.len() * LISTED_PER_GET {
                break;
            }
            token = page.next;
        }
        let fetch = |id: Id| async move {
            match self.fetch(&id, metadata_only).await {
                Err(error) if !error.is_forbidden() => Err(error),
                answer => Ok((id, answer)),
            }
        };
        found.extend(self.each(ids, fetch).await?);
        Ok(found)
    }

    /// The kinds that the hub serves in these API versions.
    pub async fn discover(
        &self,
        api_versions: impl IntoIterator<Item = impl AsRef<str>>,
    ) -> Result<Vec<Kind>> {
        let api_versions = api_versions
            .into_iter()
            .map(|version| version.as_ref().to_owned())
            .unique()
            .collect_vec();
        let read = |api_version: String| async move {
            let (group, version) = kinds::split(&api_version);
            let Some(body) = if_found(self.get_path(&api_path(group, version)).await)? else {
                return Ok(Vec::new());
            };
            let resources = self.decode::<APIResourceList>(&body)?.resources;
            let whole = resources
                .iter()
                .filter(|resource| !resource.name.contains('/'));
            Ok(whole
                .map(|resource| {
                    Kind::new(
                        &api_version,
                        &resource.kind,
                        &resource.name,
                        resource.namespaced,
                    )
                })
                .collect())
        };
        Ok(self.each(api_versions, read).await?.concat())
    }

    /// Those of `kinds` that the hub does not serve.
    pub async fn lacking(&self, kinds: &[Kind]) -> Result<Vec<Kind>> {
        let served = self
            .discover(kinds.iter().map(Kind::api_version).collect_vec())
            .await?;
        Ok(kinds
            .iter()
            .copied()
            .filter(|kind| !served.contains(kind))
            .collect())
    }
}
