//! What is known of a hub's objects at one moment.

use std::{
    any::Any,
    collections::{BTreeMap, HashSet},
    sync::{Arc, OnceLock},
};

use serde::Deserialize;
use serde_json::Value;

use super::{Id, Kind, Meta, Object, View};

/// A live object. It stays JSON text, a fifth of the size of a parsed tree, until someone asks for a view.
#[derive(Clone)]
pub struct Live {
    pub meta: Meta,
    json: Arc<str>,
    view: OnceLock<Arc<dyn Any + Send + Sync>>,
}

impl Live {
    pub fn parse(json: &str) -> serde_json::Result<Self> {
        #[derive(Deserialize)]
        struct Head {
            metadata: Meta,
        }
        Ok(Self {
            meta: serde_json::from_str::<Head>(json)?.metadata,
            json: json.into(),
            view: OnceLock::new(),
        })
    }

    pub fn id(&self, kind: Kind) -> Id {
        kind.id(&self.meta.namespace, &self.meta.name)
    }

    pub fn to_json(&self) -> Value {
        serde_json::from_str(&self.json).unwrap_or_default()
    }

    /// Reads any part of it.
    pub fn read<'a, T: Deserialize<'a>>(&'a self) -> serde_json::Result<T> {
        serde_json::from_str(&self.json)
    }

    /// An object that does not fit its view still exists, and must never be taken for absent.
    pub fn to_view<T: View>(&self) -> T {
        self.read().unwrap_or_else(|_| T::bare(self.meta.clone()))
    }

    fn view<T: View>(&self) -> Option<&T> {
        self.view
            .get_or_init(|| Arc::new(self.to_view::<T>()))
            .downcast_ref()
    }
}

/// Objects by namespace, then name.
type Shelf = BTreeMap<String, BTreeMap<String, Live>>;

#[derive(Clone, Default)]
pub struct Snapshot {
    shelves: BTreeMap<Kind, Shelf>,
    /// Kinds of which every object is here.
    complete: HashSet<Kind>,
    unserved: HashSet<Kind>,
    absent: HashSet<Id>,
}

impl Snapshot {
    pub fn insert(&mut self, kind: Kind, live: Live) {
        if !self.absent.is_empty() {
            self.absent.remove(&live.id(kind));
        }
        let namespace = if kind.namespaced {
            live.meta.namespace.clone()
        } else {
            String::new()
        };
        self.shelves
            .entry(kind)
            .or_default()
            .entry(namespace)
            .or_default()
            .insert(live.meta.name.clone(), live);
    }

    pub fn insert_all(&mut self, kind: Kind, objects: impl IntoIterator<Item = Live>) {
        objects.into_iter().for_each(|live| self.insert(kind, live));
    }

    /// Adds all that `other` knows.
    pub fn absorb(&mut self, other: Self) {
        for (kind, shelf) in other.shelves {
            self.insert_all(kind, shelf.into_values().flat_map(BTreeMap::into_values));
        }
        other.absent.into_iter().for_each(|id| self.mark_absent(id));
        self.complete.extend(other.complete);
        self.unserved.extend(other.unserved);
    }

    /// Adds objects as if they had been applied, for runs that write nothing.
    pub fn assume<'a>(&mut self, objects: impl IntoIterator<Item = &'a Object>) {
        for object in objects {
            // Whatever is wrong with its metadata is for the server to say.
            if let Ok(live) = Live::parse(&object.body.to_string()) {
                self.insert(object.id.kind, live);
            }
        }
    }

    /// Adds an object as it is written in a file.
    pub fn insert_json(&mut self, kind: Kind, body: &Value) -> serde_json::Result<()> {
        self.insert(kind, Live::parse(&body.to_string())?);
        Ok(())
    }

    /// Records that the hub has no such object.
    pub fn mark_absent(&mut self, id: Id) {
        self.shelves
            .get_mut(&id.kind)
            .and_then(|shelf| shelf.get_mut(&id.namespace)?.remove(&id.name));
        self.absent.insert(id);
    }

    /// Records that the hub has no more objects of this kind than those here.
    pub fn mark_complete(&mut self, kind: Kind) {
        self.complete.insert(kind);
    }

    /// Records that the hub does not serve this kind at all.
    pub fn mark_unserved(&mut self, kind: Kind) {
        self.mark_complete(kind);
        self.unserved.insert(kind);
    }

    pub fn lacks(&self, kind: Kind) -> bool {
        self.unserved.contains(&kind)
    }

    /// Known not to exist, which is more than not having been read.
    pub fn is_absent(&self, id: &Id) -> bool {
        self.absent.contains(id) || (self.complete.contains(&id.kind) && self.live(id).is_none())
    }

    pub fn is_known(&self, id: &Id) -> bool {
        self.live(id).is_some() || self.is_absent(id)
    }

    pub fn live(&self, id: &Id) -> Option<&Live> {
        self.find(id.kind, &id.namespace, &id.name)
    }

    fn find(&self, kind: Kind, namespace: &str, name: &str) -> Option<&Live> {
        self.shelves
            .get(&kind)?
            .get(if kind.namespaced { namespace } else { "" })?
            .get(name)
    }

    pub fn all_live(&self, kind: Kind) -> impl Iterator<Item = &Live> {
        self.shelves
            .get(&kind)
            .into_iter()
            .flat_map(Shelf::values)
            .flat_map(BTreeMap::values)
    }

    pub fn get<T: View>(&self, namespace: &str, name: &str) -> Option<&T> {
        self.find(T::KIND, namespace, name)?.view()
    }

    /// The object that shares its name with its namespace, or the cluster-scoped one of that name.
    pub fn named<T: View>(&self, name: &str) -> Option<&T> {
        self.get(name, name)
    }

    pub fn all<T: View>(&self) -> impl Iterator<Item = &T> {
        self.all_live(T::KIND).filter_map(Live::view)
    }

    pub fn all_in<'a, T: View>(
        &'a self,
        namespace: &str,
    ) -> impl Iterator<Item = &'a T> + use<'a, T> {
        let objects = self
            .shelves
            .get(&T::KIND)
            .and_then(|shelf| shelf.get(namespace));
        objects
            .into_iter()
            .flat_map(BTreeMap::values)
            .filter_map(Live::view)
    }
}

#[cfg(test)]
impl Snapshot {
    /// The objects in YAML text, all of known kinds.
    pub fn of(text: &str) -> Self {
        let mut inventory = Self::default();
        for document in crate::yaml::parse(text, &crate::error::Origin::whole("test")).unwrap() {
            let kind = super::kinds::KNOWN
                .iter()
                .find(|kind| Some(kind.name) == document.text("kind"))
                .unwrap();
            inventory.insert_json(*kind, &document.to_json()).unwrap();
        }
        inventory
    }
}
