//! An object as the hub has it.

use std::{
    any::Any,
    sync::{Arc, OnceLock},
};

use serde::Deserialize;
use serde_json::Value;

use super::{Id, Kind, Meta, View};
use crate::error::Finding;

/// It stays JSON text, a fifth of the size of a parsed tree, until someone asks for a view.
#[derive(Clone)]
pub struct Live {
    pub meta: Meta,
    /// Whether only its metadata was asked for.
    pub(super) is_outline: bool,
    json: Arc<str>,
    view: OnceLock<Result<Arc<dyn Any + Send + Sync>, Flaw>>,
}

/// Why an object does not fit its view. It quotes no value, which might be a Secret's.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
#[error("one of its fields has a type that this release does not expect")]
pub struct Flaw;

impl Flaw {
    pub fn of(self, id: &Id) -> Finding {
        Finding::new(
            format!("{id} cannot be understood: {self}"),
            "Look at it with `kubectl get -o yaml`. If it is sound, use a later release.",
        )
    }
}

impl Live {
    pub fn parse(json: &str) -> serde_json::Result<Self> {
        #[derive(Deserialize)]
        struct Head {
            metadata: Meta,
        }
        Ok(Self {
            meta: serde_json::from_str::<Head>(json)?.metadata,
            is_outline: false,
            json: json.into(),
            view: OnceLock::new(),
        })
    }

    /// Marks it as holding only metadata, so that its missing spec is never read as an empty one.
    pub fn outline(self) -> Self {
        Self {
            is_outline: true,
            ..self
        }
    }

    pub fn id(&self, kind: Kind) -> Id {
        kind.id(&self.meta.namespace, &self.meta.name)
    }

    pub fn to_json(&self) -> Value {
        serde_json::from_str(&self.json).unwrap_or_default()
    }

    /// Whether the word is anywhere in it, which is much cheaper to tell than where.
    pub fn mentions(&self, word: &str) -> bool {
        self.json.contains(word)
    }

    /// Reads any part of it.
    pub fn read<'a, T: Deserialize<'a>>(&'a self) -> serde_json::Result<T> {
        serde_json::from_str(&self.json)
    }

    pub fn to_view<T: View>(&self) -> crate::error::Result<T> {
        let malformed = |_| Flaw.of(&self.id(T::KIND)).refusal();
        self.read().map_err(malformed)
    }

    pub(super) fn view<T: View>(&self) -> Result<&T, Flaw> {
        let parsed = self.view.get_or_init(|| match self.read::<T>() {
            Ok(view) => Ok(Arc::new(view)),
            Err(_) => Err(Flaw),
        });
        let view = parsed.as_ref().map_err(|flaw| *flaw)?;
        view.downcast_ref().ok_or(Flaw)
    }
}
