//! As much of an API server and of Hive as a plan can tell from the real ones.

use std::collections::BTreeMap;

use itertools::Itertools;
use serde_json::{Value, json};

use crate::{
    api::{Id, Kind, Live, Query, Read, Snapshot, kinds, labels},
    cluster::ClusterKind,
    error::Error,
    plan::{Edit, Source, Step, Write},
};

#[derive(Clone, Default)]
pub struct Hub {
    pub objects: BTreeMap<Id, Stored>,
    /// The kinds that the user may not list across namespaces.
    pub unlistable: Vec<Kind>,
    /// The kinds that the user may not read at all.
    pub unreadable: Vec<Kind>,
    pub lacks_acm: bool,
    clock: u64,
}

#[derive(Clone)]
pub struct Stored {
    pub live: Live,
    pub json: Value,
    /// The fields that others have written, and those that we have applied.
    theirs: Value,
    ours: Value,
}

/// A JSON merge patch.
fn merge(target: &mut Value, patch: &Value) {
    let Some(fields) = patch.as_object() else {
        return *target = patch.clone();
    };
    if !target.is_object() {
        *target = json!({});
    }
    for (key, value) in fields {
        match value {
            Value::Null => drop(target.as_object_mut().unwrap().remove(key)),
            value => merge(&mut target[key], value),
        }
    }
}

/// The server's record of who owns the fields of `applied`.
fn field_set(applied: &Value) -> Value {
    let fields = applied.as_object().into_iter().flatten();
    let owned = fields.map(|(key, value)| (format!("f:{key}"), field_set(value)));
    Value::Object(owned.collect())
}

/// Takes the fields of `taken` from their owner.
fn disown(owned: &mut Value, taken: &Value) {
    let Some(fields) = owned.as_object_mut() else {
        return;
    };
    for (key, value) in taken.as_object().into_iter().flatten() {
        match fields.get_mut(key) {
            Some(inner) if value.is_object() => disown(inner, value),
            _ => drop(fields.remove(key)),
        }
    }
}

fn selects(query: &Query, id: &Id, live: &Live) -> bool {
    let has_label = match query.labels.split_once('=') {
        Some((key, value)) => live.meta.label(key) == Some(value),
        None => query.labels.is_empty() || live.meta.label(&query.labels).is_some(),
    };
    has_label && query.clone().labelled("").would_find(id)
}

/// Reading.
impl Hub {
    pub fn gather(&self, needs: impl Fn(&Snapshot) -> Vec<Read>) -> Snapshot {
        let mut seen = Snapshot::default();
        self.gather_into(&mut seen, needs);
        seen
    }

    pub fn gather_into(&self, seen: &mut Snapshot, needs: impl Fn(&Snapshot) -> Vec<Read>) {
        loop {
            let mut reads = needs(seen);
            reads.retain(|read| !seen.answers(read));
            if reads.is_empty() {
                return;
            }
            reads.into_iter().for_each(|read| self.answer(read, seen));
        }
    }

    fn answer(&self, read: Read, seen: &mut Snapshot) {
        let shaped = |stored: &Stored, is_outline: bool| match is_outline {
            true => stored.live.clone().outline(),
            false => stored.live.clone(),
        };
        match &read {
            _ if self.denies(&read) => {
                let message = "forbidden".into();
                seen.mark_denied(read, Error::Rejected { code: 403, message });
            }
            Read::List(query) => {
                for (id, stored) in self.of_kind(query.kind) {
                    if selects(query, id, &stored.live) {
                        seen.insert(id.kind, shaped(stored, query.metadata_only));
                    }
                }
                seen.mark_listed(query.clone());
            }
            Read::Visible(kind) => {
                seen.insert_all(*kind, self.of_kind(*kind).map(|(_, it)| it.live.clone()));
                seen.mark_visible(*kind);
            }
            Read::Right(right) => seen.mark_right(right.clone(), true),
            Read::Object(id) | Read::Outline(id) => match self.objects.get(id) {
                Some(it) => seen.insert(id.kind, shaped(it, matches!(read, Read::Outline(_)))),
                None => seen.mark_absent(id.clone()),
            },
        }
    }

    fn denies(&self, read: &Read) -> bool {
        match read {
            Read::List(query) => {
                self.unreadable.contains(&query.kind)
                    || (query.namespace.is_empty() && self.unlistable.contains(&query.kind))
            }
            Read::Object(id) | Read::Outline(id) => self.unreadable.contains(&id.kind),
            Read::Visible(_) | Read::Right(_) => false,
        }
    }

    pub fn of_kind(&self, kind: Kind) -> impl Iterator<Item = (&Id, &Stored)> {
        let from_first = self.objects.range(kind.id("", "")..);
        from_first.take_while(move |(id, _)| id.kind == kind)
    }

    pub fn has(&self, id: &Id) -> bool {
        self.objects.contains_key(id)
    }
}

/// Writing.
impl Hub {
    fn store(&mut self, id: &Id, change: impl FnOnce(&mut Value, &mut Value)) {
        self.clock += 1;
        let (before, mut theirs, mut ours) = match self.objects.remove(id) {
            Some(stored) => (stored.json, stored.theirs, stored.ours),
            None => {
                let uid = format!("uid-{}", self.clock);
                let meta = json!({"name": id.name, "namespace": id.namespace, "uid": uid});
                (Value::Null, json!({"metadata": meta}), json!({}))
            }
        };
        change(&mut theirs, &mut ours);
        let mut json = theirs.clone();
        merge(&mut json, &ours);
        let is_new_spec = json["spec"] != before["spec"];
        let generation = before["metadata"]["generation"].as_u64().unwrap_or(0);
        let (meta, manager) = (&mut json["metadata"], Source::Fleet.manager());
        meta["generation"] = (generation + u64::from(is_new_spec)).into();
        meta["resourceVersion"] = self.clock.to_string().into();
        meta["managedFields"] =
            json!([{"manager": manager, "operation": "Apply", "fieldsV1": field_set(&ours)}]);
        let stored = Stored {
            live: Live::parse(&json.to_string()).unwrap(),
            json,
            theirs,
            ours,
        };
        self.objects.insert(id.clone(), stored);
    }

    /// Creates or changes an object, as someone else.
    pub fn patch(&mut self, id: &Id, patch: Value) {
        if let Some(home) = id.home().filter(|home| !self.has(home)) {
            self.patch(&home, json!({}));
        }
        self.store(id, |theirs, ours| {
            disown(ours, &patch);
            merge(theirs, &patch);
        });
    }

    pub fn write(&mut self, step: &Step) {
        let patch = match step.write.as_ref().unwrap() {
            Write::Apply(applied) | Write::Replace(applied) => {
                return self.store(&step.id, |_, ours| *ours = applied.body());
            }
            Write::Edit(Edit::Annotate(key, value)) => json!({"annotations": {*key: value}}),
            Write::Edit(Edit::Set(set)) => json!({"labels": {labels::CLUSTER_SET: set}}),
            Write::Edit(Edit::Mark {
                labels,
                annotations,
            }) => json!({"labels": labels, "annotations": annotations}),
            Write::Edit(other) => unimplemented!("{other:?}"),
        };
        self.patch(&step.id, json!({"metadata": patch}));
    }

    /// Returns what is gone at once. What is built in a cloud stays until [`Self::settle`].
    pub fn delete(&mut self, id: &Id) -> Vec<Id> {
        if ClusterKind::of(id.kind).is_some_and(|kind| kind != ClusterKind::Imported) {
            let now = "2027-01-01T00:00:00Z";
            self.patch(id, json!({"metadata": {"deletionTimestamp": now}}));
            return Vec::new();
        }
        let goes = |it: &Id, _: &mut Stored| it == id || it.home().as_ref() == Some(id);
        let gone = self.objects.extract_if(.., goes);
        gone.map(|(id, _)| id).collect()
    }

    /// Ends every deletion that has begun. A claim takes its cluster along.
    pub fn settle(&mut self) {
        let is_going = |_: &Id, stored: &mut Stored| stored.live.meta.is_deleting();
        for (id, stored) in self.objects.extract_if(.., is_going).collect_vec() {
            let cluster = stored.json["spec"]["namespace"].as_str();
            if let Some(name) = cluster.filter(|_| id.kind == kinds::CLUSTER_CLAIM) {
                self.objects.remove(&kinds::CLUSTER_DEPLOYMENT.named(name));
            }
        }
    }

    /// Gives each claim a cluster, and imports it.
    pub fn fill_claims(&mut self) {
        let claims = self.of_kind(kinds::CLUSTER_CLAIM);
        let claims = claims.map(|(id, it)| (id.clone(), it.json["spec"].clone()));
        for (claim, spec) in claims.collect_vec() {
            if !spec["namespace"].is_null() {
                continue;
            }
            let (name, pool) = (format!("spare-{}", self.clock), &spec["clusterPoolName"]);
            let from =
                json!({"namespace": claim.namespace, "poolName": pool, "claimName": claim.name});
            let deployment = json!({"spec": {"installed": true, "clusterPoolRef": from}});
            self.patch(&kinds::CLUSTER_DEPLOYMENT.named(&name), deployment);
            self.patch(&kinds::MANAGED_CLUSTER.named(&name), json!({}));
            self.patch(&claim, json!({"spec": {"namespace": name}}));
        }
    }
}
