//! The one way to read: by kind where that is cheaper and allowed, else object by object.

use std::collections::{BTreeMap, BTreeSet};

use futures::future::try_join_all;
use http::StatusCode;
use itertools::Itertools;

use super::Hub;
use crate::{
    api::{Id, Kind, Live, Query, Read, Right, Snapshot, View},
    error::Result,
};

/// Up to this many objects of a kind are fetched by name, whatever else the hub holds.
const FEW: usize = 8;
/// About how many listed objects cost as much as one fetched by name.
const LISTED_PER_GET: usize = 20;

/// What the hub said to some reads. An error in it is a lack of rights.
enum Answer {
    List(Query, Result<Option<Vec<Live>>>),
    Visible(Kind, Vec<Live>),
    Right(Right, bool),
    Objects(Wanted, Vec<(Id, Result<Option<Live>>)>),
}

/// Objects of one kind that are wanted by name.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Wanted {
    kind: Kind,
    version: &'static str,
    metadata_only: bool,
}

impl Wanted {
    fn read(self, id: Id) -> Read {
        match self.metadata_only {
            true => Read::Outline(id),
            false => Read::Object(id),
        }
    }
}

impl Hub {
    /// Makes, side by side, those reads that `snapshot` does not answer yet. One that the user has
    /// no right to is recorded as such, and is no failure.
    pub async fn read(
        &self,
        snapshot: &mut Snapshot,
        reads: impl IntoIterator<Item = impl Into<Read>>,
    ) -> Result<()> {
        let mut reads = reads.into_iter().map(Into::into).collect_vec();
        loop {
            reads.retain(|read| !snapshot.answers(read));
            if reads.is_empty() {
                return Ok(());
            }
            let (now, later) = without_overlap(reads);
            for answer in self.ask(snapshot, now).await? {
                record(snapshot, answer);
            }
            reads = later;
        }
    }

    pub async fn snapshot(
        &self,
        reads: impl IntoIterator<Item = impl Into<Read>>,
    ) -> Result<Snapshot> {
        let mut snapshot = Snapshot::default();
        self.read(&mut snapshot, reads).await?;
        Ok(snapshot)
    }

    /// Reads until `needs` names nothing new, for reads that depend on what others find.
    pub async fn gather_into(
        &self,
        snapshot: &mut Snapshot,
        needs: impl Fn(&Snapshot) -> Vec<Read>,
    ) -> Result<()> {
        loop {
            let mut reads = needs(snapshot);
            reads.retain(|read| !snapshot.answers(read));
            if reads.is_empty() {
                return Ok(());
            }
            self.read(snapshot, reads).await?;
        }
    }

    pub async fn gather(&self, needs: impl Fn(&Snapshot) -> Vec<Read>) -> Result<Snapshot> {
        let mut snapshot = Snapshot::default();
        self.gather_into(&mut snapshot, needs).await?;
        Ok(snapshot)
    }

    /// One object, for work that makes no plan. A lack of rights is a failure.
    pub async fn get_live(&self, id: &Id) -> Result<Option<Live>> {
        self.fetch(id, false).await
    }

    pub async fn get<T: View>(&self, namespace: &str, name: &str) -> Result<Option<T>> {
        let live = self.get_live(&T::KIND.id(namespace, name)).await?;
        live.map(|live| live.to_view()).transpose()
    }

    /// One list, for work that makes no plan. A kind that the hub does not serve has no objects.
    pub async fn list(&self, query: impl Into<Query>) -> Result<Vec<Live>> {
        Ok(self.all_pages(&query.into()).await?.unwrap_or_default())
    }

    async fn ask(&self, snapshot: &mut Snapshot, reads: Vec<Read>) -> Result<Vec<Answer>> {
        let (mut lists, mut visible) = (Vec::new(), Vec::new());
        let mut rights = BTreeSet::new();
        let mut objects = BTreeMap::<Wanted, BTreeSet<Id>>::new();
        for read in reads {
            let metadata_only = matches!(read, Read::Outline(_));
            match read {
                Read::List(query) => lists.push(self.ask_list(query)),
                Read::Visible(kind) => visible.push(self.ask_visible(kind)),
                Read::Right(right) => drop(rights.insert(right)),
                Read::Object(id) | Read::Outline(id) => {
                    if id.home().is_some_and(|home| snapshot.is_absent(&home)) {
                        snapshot.mark_absent(id);
                        continue;
                    }
                    let wanted = Wanted {
                        kind: id.kind,
                        version: id.kind.version,
                        metadata_only,
                    };
                    objects.entry(wanted).or_default().insert(id);
                }
            }
        }
        let objects = objects.into_iter();
        let objects = objects.map(|(wanted, ids)| self.ask_objects(wanted, ids));
        let answers = tokio::try_join!(
            try_join_all(lists),
            try_join_all(visible),
            try_join_all(rights.into_iter().map(|right| self.ask_right(right))),
            try_join_all(objects.collect_vec())
        )?;
        Ok(<[_; 4]>::from(answers).into_iter().flatten().collect())
    }

    async fn ask_list(&self, mut query: Query) -> Result<Answer> {
        let mut found = self.all_pages(&query).await;
        if let (Ok(None), Some(older)) = (&found, query.kind.older()) {
            query.kind = older;
            found = self.all_pages(&query).await;
        }
        Ok(Answer::List(query, keeping_denial(found)?))
    }

    async fn ask_right(&self, right: Right) -> Result<Answer> {
        let is_held = self.denied(vec![right.clone()]).await?.is_empty();
        Ok(Answer::Right(right, is_held))
    }

    /// ACM serves a filtered copy of the kind. Without it, the user's own rules name the objects.
    async fn ask_visible(&self, kind: Kind) -> Result<Answer> {
        for listed in [kind].into_iter().chain(kind.filtered()) {
            match keeping_denial(self.all_pages(&listed.into()).await)? {
                Ok(Some(objects)) => return Ok(Answer::Visible(kind, objects)),
                Ok(None) if listed == kind => return Ok(Answer::Visible(kind, Vec::new())),
                Ok(None) | Err(_) => {}
            }
        }
        let names = self.names_in_own_rules(kind).await?;
        let ids = names.iter().map(|name| kind.named(name)).collect();
        let answers = self.fetch_each(ids, false).await?.into_iter();
        let found = answers.filter_map(|(_, answer)| answer.ok().flatten());
        Ok(Answer::Visible(kind, found.collect()))
    }

    /// Lists for as long as that is cheaper than fetching the rest, so that the cost follows the
    /// job and not the hub.
    async fn ask_objects(&self, wanted: Wanted, mut ids: BTreeSet<Id>) -> Result<Answer> {
        let query = Query {
            metadata_only: wanted.metadata_only,
            ..Query::covering(wanted.kind, ids.iter())
        };
        let (mut found, mut token) = (Vec::new(), String::new());
        while ids.len() > FEW {
            let page = match self.page(&query, &token).await {
                Err(error) if error.is_forbidden() || error.has_status(StatusCode::GONE) => break,
                page => page?.unwrap_or_default(),
            };
            for live in page.objects {
                if let Some(id) = ids.take(&live.id(wanted.kind)) {
                    found.push((id, Ok(Some(live))));
                }
            }
            if page.next.is_empty() {
                let missing = std::mem::take(&mut ids).into_iter();
                found.extend(missing.map(|id| (id, Ok(None))));
            } else if page.remaining > ids.len() * LISTED_PER_GET {
                break;
            }
            token = page.next;
        }
        found.extend(self.fetch_each(ids, wanted.metadata_only).await?);
        Ok(Answer::Objects(wanted, found))
    }

    async fn fetch_each(
        &self,
        ids: BTreeSet<Id>,
        metadata_only: bool,
    ) -> Result<Vec<(Id, Result<Option<Live>>)>> {
        let fetch = |id: Id| async move {
            let answer = keeping_denial(self.fetch(&id, metadata_only).await)?;
            Ok((id, answer))
        };
        self.each(ids, fetch).await
    }
}

/// Splits off the objects that a list among the reads will bring, unless it is denied.
fn without_overlap(reads: Vec<Read>) -> (Vec<Read>, Vec<Read>) {
    let (lists, others): (Vec<_>, Vec<_>) = reads
        .into_iter()
        .partition(|read| matches!(read, Read::List(_)));
    let lists = lists.into_iter().sorted().dedup().collect_vec();
    let is_listed = |read: &Read| {
        lists.iter().any(|list| match (list, read) {
            (Read::List(list), Read::Object(id)) => !list.metadata_only && list.would_find(id),
            (Read::List(list), Read::Outline(id)) => list.would_find(id),
            _ => false,
        })
    };
    let (later, mut now): (Vec<_>, Vec<_>) = others.into_iter().partition(is_listed);
    now.extend(lists);
    (now, later)
}

/// Fails for any error but a lack of rights.
fn keeping_denial<T>(answer: Result<T>) -> Result<Result<T>> {
    match answer {
        Err(error) if !error.is_forbidden() => Err(error),
        answer => Ok(answer),
    }
}

fn record(snapshot: &mut Snapshot, answer: Answer) {
    match answer {
        Answer::List(query, Ok(Some(objects))) => {
            snapshot.insert_all(query.kind, objects);
            snapshot.mark_listed(query);
        }
        Answer::List(query, Ok(None)) => snapshot.mark_unserved(query.kind),
        Answer::List(query, Err(refusal)) => snapshot.mark_denied(query.into(), refusal),
        Answer::Visible(kind, objects) => {
            snapshot.insert_all(kind, objects);
            snapshot.mark_visible(kind);
        }
        Answer::Right(right, is_held) => snapshot.mark_right(right, is_held),
        Answer::Objects(wanted, answers) => {
            for (id, answer) in answers {
                match answer {
                    Ok(Some(live)) => snapshot.insert(id.kind, live),
                    Ok(None) => snapshot.mark_absent(id),
                    Err(refusal) => snapshot.mark_denied(wanted.read(id), refusal),
                }
            }
        }
    }
}
