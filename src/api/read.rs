//! What can be asked of a hub. Pure code names its reads, and `Hub::read` makes them.

use itertools::Itertools;

use super::{Id, Kind, Right};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Read {
    List(Query),
    /// All of a cluster-scoped kind or, for a user who may not list it, those that they may see.
    Visible(Kind),
    Object(Id),
    /// Only the object's metadata.
    Outline(Id),
    /// Whether the user has it.
    Right(Right),
}

impl From<Query> for Read {
    fn from(query: Query) -> Self {
        Self::List(query)
    }
}

impl From<Kind> for Read {
    fn from(kind: Kind) -> Self {
        Self::List(Query::all(kind))
    }
}

impl From<Id> for Read {
    fn from(id: Id) -> Self {
        Self::Object(id)
    }
}

/// Some objects of one kind. An empty field asks for all.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Query {
    pub kind: Kind,
    pub namespace: String,
    pub name: String,
    pub labels: String,
    pub metadata_only: bool,
}

impl From<Kind> for Query {
    fn from(kind: Kind) -> Self {
        Self::all(kind)
    }
}

impl Query {
    pub fn all(kind: Kind) -> Self {
        Self {
            kind,
            namespace: String::new(),
            name: String::new(),
            labels: String::new(),
            metadata_only: false,
        }
    }

    /// The narrowest query that finds all of `ids`, which are of `kind`.
    pub fn covering<'a>(kind: Kind, ids: impl Iterator<Item = &'a Id> + Clone) -> Self {
        let namespace = ids.clone().map(|id| &*id.namespace).all_equal_value();
        let name = ids.map(|id| &*id.name).all_equal_value();
        Self::all(kind)
            .within(namespace.unwrap_or_default())
            .named(name.unwrap_or_default())
    }

    pub fn within(self, namespace: &str) -> Self {
        Self {
            namespace: namespace.into(),
            ..self
        }
    }

    pub fn named(self, name: &str) -> Self {
        Self {
            name: name.into(),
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

    /// Whether its answer has the object, if there is one.
    pub fn would_find(&self, id: &Id) -> bool {
        self.kind == id.kind
            && self.labels.is_empty()
            && admits(&self.namespace, &id.namespace)
            && admits(&self.name, &id.name)
    }

    /// Whether its answer holds that of `other`.
    pub fn includes(&self, other: &Self) -> bool {
        self.kind == other.kind
            && admits(&self.namespace, &other.namespace)
            && admits(&self.name, &other.name)
            && admits(&self.labels, &other.labels)
            && (other.metadata_only || !self.metadata_only)
    }
}

fn admits(filter: &str, value: &str) -> bool {
    filter.is_empty() || filter == value
}
