//! What is known of a hub's objects at one moment, and what is not.

use std::{
    collections::{BTreeMap, HashMap, HashSet},
    sync::OnceLock,
};

use serde_json::Value;

use super::{Flaw, Id, Kind, Live, Object, Query, Read, Right, View, kinds};
use crate::error::{Error, Finding, Result};

/// A snapshot's answer about one object.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Seen<T> {
    Found(T),
    Absent,
    /// Nobody asked, or the user may not read it. It may well exist.
    NotRead,
    /// It exists, and does not fit its view.
    Malformed(Flaw),
}

/// The objects of one kind.
#[derive(Clone, Default)]
struct Shelf {
    /// By namespace, then name.
    objects: BTreeMap<String, BTreeMap<String, Live>>,
    /// The namespaces that hold each name, once someone has asked.
    homes: OnceLock<HashMap<String, Vec<String>>>,
}

#[derive(Clone, Default)]
pub struct Snapshot {
    shelves: BTreeMap<Kind, Shelf>,
    /// Lists that were read to their end.
    listed: BTreeMap<Kind, Vec<Query>>,
    /// Kinds of which all that the user may see is here.
    visible: HashSet<Kind>,
    unserved: HashSet<Kind>,
    absent: HashSet<Id>,
    /// What the user has no right to, with the hub's words for it.
    denied: BTreeMap<Read, Error>,
    /// Whether the user has each right that was asked about.
    rights: BTreeMap<Right, bool>,
}

/// Filling it.
impl Snapshot {
    /// That of a hub which is known to hold nothing.
    pub fn of_empty_hub() -> Self {
        let mut snapshot = Self::default();
        for kind in kinds::KNOWN {
            snapshot.mark_listed(Query::all(*kind));
        }
        snapshot
    }

    pub fn insert(&mut self, kind: Kind, live: Live) {
        if !self.absent.is_empty() {
            self.absent.remove(&live.id(kind));
        }
        let Id {
            namespace, name, ..
        } = live.id(kind);
        let shelf = self.shelves.entry(kind).or_default();
        shelf.homes.take();
        let objects = shelf.objects.entry(namespace).or_default();
        let is_less = live.is_outline && objects.get(&name).is_some_and(|held| !held.is_outline);
        if !is_less {
            objects.insert(name, live);
        }
    }

    pub fn insert_all(&mut self, kind: Kind, objects: impl IntoIterator<Item = Live>) {
        for live in objects {
            self.insert(kind, live);
        }
    }

    /// Adds an object as it is written in a file.
    pub fn insert_json(&mut self, kind: Kind, body: &Value) -> serde_json::Result<()> {
        self.insert(kind, Live::parse(&body.to_string())?);
        Ok(())
    }

    /// Adds objects as if they had been applied.
    pub fn assume<'a>(&mut self, objects: impl IntoIterator<Item = &'a Object>) {
        for object in objects {
            // Whatever is wrong with its metadata is for the server to say.
            let _ = self.insert_json(object.id.kind, &object.body);
        }
    }

    /// Takes what a later snapshot knows of these objects.
    pub fn refresh(&mut self, later: &Self, ids: impl IntoIterator<Item = Id>) {
        for id in ids {
            match later.look(&id) {
                Seen::Found(live) => self.insert(id.kind, live.clone()),
                Seen::Absent => self.mark_absent(id),
                // The user has lost the right to read it, and what we hold may be out of date.
                Seen::NotRead | Seen::Malformed(_) => self.forget(&id),
            }
        }
    }

    /// Takes all that a later snapshot knows of this kind, in place of what was known.
    pub fn replace(&mut self, kind: Kind, later: &mut Self) {
        self.shelves
            .insert(kind, later.shelves.remove(&kind).unwrap_or_default());
        self.listed
            .insert(kind, later.listed.remove(&kind).unwrap_or_default());
    }

    /// Records that the hub has no such object.
    pub fn mark_absent(&mut self, id: Id) {
        self.forget(&id);
        self.absent.insert(id);
    }

    fn forget(&mut self, id: &Id) {
        if let Some(shelf) = self.shelves.get_mut(&id.kind)
            && let Some(objects) = shelf.objects.get_mut(&id.namespace)
        {
            objects.remove(&id.name);
        }
    }

    /// Records that the query finds no more objects than those here.
    pub fn mark_listed(&mut self, query: Query) {
        if !self.has_listed(&query) {
            self.listed.entry(query.kind).or_default().push(query);
        }
    }

    pub fn mark_visible(&mut self, kind: Kind) {
        self.visible.insert(kind);
    }

    /// Records that the hub does not serve this kind at all.
    pub fn mark_unserved(&mut self, kind: Kind) {
        self.mark_listed(Query::all(kind));
        self.unserved.insert(kind);
    }

    pub fn mark_denied(&mut self, read: Read, refusal: Error) {
        self.denied.insert(read, refusal);
    }

    pub fn mark_right(&mut self, right: Right, is_held: bool) {
        self.rights.insert(right, is_held);
    }
}

/// What it does and does not know.
impl Snapshot {
    pub fn lacks(&self, kind: Kind) -> bool {
        self.unserved.contains(&kind)
    }

    fn lists_of(&self, kind: Kind) -> impl Iterator<Item = &Query> {
        self.listed.get(&kind).into_iter().flatten()
    }

    pub fn has_listed(&self, query: &Query) -> bool {
        self.lists_of(query.kind).any(|list| list.includes(query))
    }

    pub fn is_absent(&self, id: &Id) -> bool {
        matches!(self.look(id), Seen::Absent)
    }

    pub fn is_denied(&self, read: impl Into<Read>) -> bool {
        !self.denied.is_empty() && self.denied.contains_key(&read.into())
    }

    /// Whether the user is known to lack it.
    pub fn forbids(&self, right: &Right) -> bool {
        self.rights.get(right) == Some(&false)
    }

    /// Whether making the read would tell nothing new.
    pub fn answers(&self, read: &Read) -> bool {
        let is_known = match read {
            Read::List(query) => self.has_listed(query),
            Read::Visible(kind) => self.visible.contains(kind),
            Read::Right(right) => self.rights.contains_key(right),
            Read::Outline(id) => !matches!(self.look(id), Seen::NotRead),
            Read::Object(id) => match self.look(id) {
                Seen::Found(live) => !live.is_outline,
                other => matches!(other, Seen::Absent),
            },
        };
        is_known || self.denied.contains_key(read)
    }

    /// The reads that the user had no right to, and that no other read has made up for.
    pub fn denials(&self) -> impl Iterator<Item = (&Read, &Error)> {
        self.denied.iter().filter(|(read, _)| match read {
            Read::Object(id) | Read::Outline(id) => matches!(self.look(id), Seen::NotRead),
            Read::List(_) | Read::Visible(_) | Read::Right(_) => true,
        })
    }

    /// The kinds that the user may not list across all namespaces.
    pub fn unlisted(&self) -> Vec<Kind> {
        let mut kinds = Vec::new();
        for read in self.denied.keys() {
            if let Read::List(query) = read
                && query.namespace.is_empty()
            {
                kinds.push(query.kind);
            }
        }
        kinds.dedup();
        kinds
    }

    /// Fails if any read was denied, for work that cannot do with less than it asked for.
    pub fn whole(self) -> Result<Self> {
        let refusal = self.denials().next().map(|(_, refusal)| refusal.clone());
        refusal.map_or(Ok(self), Err)
    }

    fn not_read(&self, id: &Id) -> Finding {
        let reads = [Read::Object(id.clone()), Read::Outline(id.clone())];
        let problem = match reads.iter().find_map(|read| self.denied.get(read)) {
            Some(refusal) => format!("{id}: {refusal}"),
            None => format!("{id} could not be read"),
        };
        Finding::new(problem, "Ask a hub admin for that right.")
    }
}

/// Single objects.
impl Snapshot {
    /// The object, whatever is in it. Its metadata always fits.
    pub fn look(&self, id: &Id) -> Seen<&Live> {
        match self.live(id) {
            Some(live) => Seen::Found(live),
            None if self.absent.contains(id) => Seen::Absent,
            None if self.lists_of(id.kind).any(|list| list.would_find(id)) => Seen::Absent,
            None => Seen::NotRead,
        }
    }

    pub fn see<T: View>(&self, namespace: &str, name: &str) -> Seen<&T> {
        match self.find(T::KIND, namespace, name) {
            Some(live) if live.is_outline => Seen::NotRead,
            Some(live) => live.view().map_or_else(Seen::Malformed, Seen::Found),
            None if self.is_absent(&T::KIND.id(namespace, name)) => Seen::Absent,
            None => Seen::NotRead,
        }
    }

    /// For a decision that depends on the object: `None` only if it is known not to exist.
    pub fn known<T: View>(&self, namespace: &str, name: &str) -> Result<Option<&T>, Finding> {
        match self.see(namespace, name) {
            Seen::Found(view) => Ok(Some(view)),
            Seen::Absent => Ok(None),
            Seen::NotRead => Err(self.not_read(&T::KIND.id(namespace, name))),
            Seen::Malformed(flaw) => Err(flaw.of(&T::KIND.id(namespace, name))),
        }
    }

    /// As [`Self::known`], without a view.
    pub fn known_live(&self, id: &Id) -> Result<Option<&Live>, Finding> {
        match self.look(id) {
            Seen::Found(live) => Ok(Some(live)),
            Seen::Absent => Ok(None),
            Seen::NotRead | Seen::Malformed(_) => Err(self.not_read(id)),
        }
    }

    /// The object if it was found. `None` does not say that there is none.
    pub fn live(&self, id: &Id) -> Option<&Live> {
        self.find(id.kind, &id.namespace, &id.name)
    }

    /// The view if it was found and fits. `None` does not say that there is none.
    pub fn get<T: View>(&self, namespace: &str, name: &str) -> Option<&T> {
        view_of(self.find(T::KIND, namespace, name)?)
    }

    /// As [`Self::get`], for an object that is cluster-scoped or named like its namespace.
    pub fn named<T: View>(&self, name: &str) -> Option<&T> {
        self.get(name, name)
    }

    /// What is wrong with the object, if it was found and does not fit its view.
    pub fn flaw<T: View>(&self, namespace: &str, name: &str) -> Option<Finding> {
        flaw_of::<T>(self.find(T::KIND, namespace, name)?)
    }

    pub fn find(&self, kind: Kind, namespace: &str, name: &str) -> Option<&Live> {
        let namespace = if kind.namespaced { namespace } else { "" };
        self.shelves.get(&kind)?.objects.get(namespace)?.get(name)
    }
}

/// Many objects.
impl Snapshot {
    pub fn all_live(&self, kind: Kind) -> impl Iterator<Item = &Live> {
        let shelf = self.shelves.get(&kind).into_iter();
        shelf
            .flat_map(|shelf| shelf.objects.values())
            .flat_map(BTreeMap::values)
    }

    /// Each with its id, in the version of the kind that the hub serves.
    pub fn all_with_ids(&self, kind: Kind) -> impl Iterator<Item = (Id, &Live)> {
        let served = self.shelves.get_key_value(&kind).map_or(kind, |(k, _)| *k);
        self.all_live(kind).map(move |live| (live.id(served), live))
    }

    pub fn live_in<'a>(
        &'a self,
        kind: Kind,
        namespace: &str,
    ) -> impl Iterator<Item = &'a Live> + use<'a> {
        let shelf = self.shelves.get(&kind);
        let objects = shelf.and_then(|shelf| shelf.objects.get(namespace));
        objects.into_iter().flat_map(BTreeMap::values)
    }

    /// The objects of this kind and name, in whichever namespace.
    pub fn namesakes(&self, kind: Kind, name: &str) -> Vec<&Live> {
        let Some(shelf) = self.shelves.get(&kind) else {
            return Vec::new();
        };
        let homes = shelf.homes.get_or_init(|| {
            let mut homes = HashMap::<_, Vec<_>>::new();
            for (namespace, objects) in &shelf.objects {
                for name in objects.keys() {
                    homes
                        .entry(name.clone())
                        .or_default()
                        .push(namespace.clone());
                }
            }
            homes
        });
        let homes = homes.get(name).into_iter().flatten();
        homes
            .filter_map(|home| self.find(kind, home, name))
            .collect()
    }

    /// Those that fit the view. [`Self::flaws`] has the rest.
    pub fn all<T: View>(&self) -> impl Iterator<Item = &T> {
        self.all_live(T::KIND).filter_map(view_of)
    }

    pub fn all_in<'a, T: View>(
        &'a self,
        namespace: &str,
    ) -> impl Iterator<Item = &'a T> + use<'a, T> {
        self.live_in(T::KIND, namespace).filter_map(view_of)
    }

    pub fn flaws<T: View>(&self) -> impl Iterator<Item = Finding> {
        self.all_live(T::KIND).filter_map(flaw_of::<T>)
    }

    pub fn flaws_in<'a, T: View>(
        &'a self,
        namespace: &str,
    ) -> impl Iterator<Item = Finding> + use<'a, T> {
        self.live_in(T::KIND, namespace).filter_map(flaw_of::<T>)
    }
}

fn view_of<T: View>(live: &Live) -> Option<&T> {
    if live.is_outline {
        return None;
    }
    live.view().ok()
}

fn flaw_of<T: View>(live: &Live) -> Option<Finding> {
    if live.is_outline {
        return None;
    }
    let flaw = live.view::<T>().err()?;
    Some(flaw.of(&live.id(T::KIND)))
}

#[cfg(test)]
mod tests;
