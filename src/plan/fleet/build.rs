//! How an entry's objects meet those on the hub: never a frozen field, and never a surprise on
//! adoption.

use itertools::Itertools;

use serde_json::Value;

use super::{digests::Digests, remarks::Remarks, site::Context};
use crate::{
    api::{Id, Live, Object, Snapshot, includes, labels},
    cluster::{
        ClusterId, Entry, Group, SecretSource,
        as_built::AsBuilt,
        objects::{InstallConfigSecret, SecretNames, SecretRole, Secrets, loans::Purpose},
    },
    plan::{
        Source, drift,
        effect::{Consequence, Effect},
    },
};

/// One entry that is being planned.
pub(super) struct Build<'a, 'hub> {
    pub context: &'a Context<'hub>,
    pub group: &'a Group,
    pub entry: &'a Entry,
    pub id: ClusterId,
    pub live: Option<&'a Live>,
    pub secret_names: SecretNames,
}

/// A field of a spec that cannot change, with the entry's key for it if it has one.
pub(super) type Frozen = (&'static str, Option<&'static str>);

/// Makes a field of the spec what it is on the hub.
pub(super) fn carry(object: &mut Object, live: &Value, field: &str) {
    let Some(spec) = object.body["spec"].as_object_mut() else {
        return;
    };
    match live["spec"].get(field) {
        Some(value) => spec.insert(field.into(), value.clone()),
        None => spec.remove(field),
    };
}

/// Whether applying `object` would give a field of the live spec another value.
pub(super) fn changes(object: &Object, live: &Value, field: &str) -> bool {
    let wanted = object.body["spec"].get(field);
    wanted.is_some_and(|value| !includes(&live["spec"][field], value))
}

/// As [`changes`], or would take a part of the field away.
pub(super) fn changes_or_drops(object: &Object, live: &Value, field: &str) -> bool {
    let owned = drift::owned_fields(live, Source::Fleet.manager());
    let owned = owned.and_then(|owned| owned["f:spec"].get(format!("f:{field}")));
    let wanted = &object.body["spec"][field];
    changes(object, live, field) || owned.is_some_and(|owned| drift::drops(wanted, owned))
}

impl<'a> Build<'a, '_> {
    pub fn hub(&self) -> &'a Snapshot {
        self.context.site.hub
    }

    pub fn effect(&self, consequence: Consequence) -> Effect {
        Effect::new(&self.id, self.live.map(|live| &live.meta), consequence)
    }

    /// The object as the hub has it.
    pub fn on_hub(&self, id: &Id) -> Option<Value> {
        self.hub().live(id).map(Live::to_json)
    }

    fn annotation(&self, key: &str) -> Option<&str> {
        self.live?.meta.annotation(key)
    }

    pub fn is_adopted(&self) -> bool {
        self.live.is_some_and(|live| live.meta.is_adopted())
    }

    /// What it was built with, if another tool built it.
    pub fn as_built(&self) -> Option<AsBuilt> {
        let live = self.live.filter(|it| it.meta.is_adopted())?.to_json();
        let mut built = AsBuilt::of(self.hub(), &self.id, &live["spec"]);
        if self.entry.installation().is_some() && built.is_whole {
            built.complete(self.entry);
        }
        Some(built)
    }

    pub fn role_of(&self, secret: &Id) -> Option<SecretRole> {
        self.secret_names.role(self.entry, secret)
    }

    /// An adopted entry that names no source for its Secrets keeps those that it has.
    pub fn keeps_its_secrets(&self) -> bool {
        self.is_adopted() && matches!(&self.entry.secrets, SecretSource::Store(it) if it.is_empty())
    }

    pub fn secrets(&self, secrets: Secrets, remarks: &mut Remarks) -> Vec<Object> {
        if secrets.keyless && self.live.is_none() {
            remarks.keyless.push(self.entry.name.clone());
        }
        remarks.withheld.extend(secrets.withheld);
        let mut objects = secrets.objects;
        if self.keeps_its_secrets() {
            // Each host names its own.
            let of_hosts = self
                .entry
                .loans()
                .filter(|it| it.purpose == Purpose::BmcLogin);
            let of_hosts = of_hosts.map(|it| it.copy).collect_vec();
            objects.retain(|it| of_hosts.contains(&it.id.name));
        }
        objects
    }

    pub fn install_config(
        &self,
        secret: InstallConfigSecret,
        remarks: &mut Remarks,
    ) -> Option<Object> {
        match secret {
            InstallConfigSecret::Built(object) => return Some(object),
            InstallConfigSecret::Withheld(id) => remarks.withheld.push(id),
            InstallConfigSecret::Refused(finding) => remarks.errors.push(finding),
        }
        None
    }

    /// A cluster's template changes only by an upgrade. A pool builds from the one that the entry
    /// names now.
    pub fn first_template(&self) -> Option<String> {
        match self.annotation(labels::FIRST_TEMPLATE) {
            Some(recorded) if self.entry.pool().is_none() => Some(recorded.into()),
            _ => Some(format!(
                "{}/{}",
                self.context.site.namespace,
                self.entry.template.as_ref()?
            )),
        }
    }

    /// Another template has other defaults, and naming it after an upgrade is no mistake.
    fn changed_template(&self) -> bool {
        let first = self.first_template();
        let first = first.as_deref().and_then(|path| path.split_once('/'));
        let stated = self.entry.template.as_deref();
        stated.is_some() && stated != first.map(|(_, name)| name)
    }

    pub fn report_frozen(&self, key: &str, remarks: &mut Remarks) {
        let (origin, name) = (self.entry.origin_of(key), &self.entry.name);
        let key = if key == "compute" { "workers" } else { key };
        let problem =
            format!("`{key}` of {name} differs from what it was created with, and cannot change");
        if self.changed_template() {
            remarks
                .notices
                .push(origin.finding(problem, "The cluster keeps what it has."));
        } else {
            let remedy = "Put it back, or create a new cluster under another name.";
            remarks.errors.push(origin.finding(problem, remedy));
        }
    }

    /// Keeps `fields` of the spec as they are in `live`, and reports those that would change.
    pub fn freeze(
        &self,
        object: &mut Object,
        live: &Value,
        fields: &[Frozen],
        remarks: &mut Remarks,
    ) {
        for (field, key) in fields {
            let changed = changes(object, live, field);
            if let Some(key) = key.filter(|_| changed && !self.is_adopted()) {
                self.report_frozen(key, remarks);
            }
            // An adopted object may have more than we would write, and its maker may let go of
            // that.
            if changed || self.is_adopted() {
                carry(object, live, field);
            }
        }
    }

    /// Keeps as they are all fields of the spec but `free`. Only a patch could have changed one.
    pub fn freeze_the_rest(
        &self,
        object: &mut Object,
        live: &Value,
        free: impl Fn(&str) -> bool,
        remarks: &mut Remarks,
    ) {
        let keys = |it: &Value| {
            it["spec"]
                .as_object()
                .into_iter()
                .flatten()
                .map(|(key, _)| key.clone())
                .collect_vec()
        };
        let mut fields = [keys(&object.body), keys(live)].concat();
        fields.retain(|field| !free(field) && changes_or_drops(object, live, field));
        for field in &fields {
            carry(object, live, field);
        }
        if !fields.is_empty() && !self.is_adopted() {
            self.report_frozen("patches", remarks);
        }
    }

    /// Drops from `inputs` the Secret or ConfigMap that only the install reads, if that has begun
    /// with other values, and reports `key` for it.
    pub fn hold_input(
        &self,
        inputs: &mut Vec<Object>,
        name: &str,
        key: &str,
        remarks: &mut Remarks,
    ) {
        let differs = |it: &Object| {
            self.on_hub(&it.id)
                .is_some_and(|live| live["data"] != it.body["data"])
        };
        if let Some(index) = inputs
            .iter()
            .position(|it| it.id.name == name && differs(it))
        {
            inputs.remove(index);
            self.report_frozen(key, remarks);
        }
    }

    pub fn was_installed_with(&self, settings: &Value) -> bool {
        self.annotation(labels::INSTALLED_WITH).map(Digests::parse) == Some(Digests::of(settings))
    }

    /// Records what the cluster is installed with, and reports later edits. Returns whether there
    /// are none.
    pub fn hold_settings(
        &self,
        object: &mut Object,
        settings: &Value,
        has_started: bool,
        remarks: &mut Remarks,
    ) -> bool {
        let stated = Digests::of(settings);
        let mut recorded = match self.annotation(labels::INSTALLED_WITH) {
            Some(recorded) if has_started => Digests::parse(recorded),
            _ => stated.clone(),
        };
        for section in stated.differing(&recorded).map(String::from).collect_vec() {
            // An adoption records what the file said, which may have been wrong.
            let is_true = |built: AsBuilt| {
                settings
                    .get(&section)
                    .is_some_and(|it| includes(&built.settings[&section], it))
            };
            match self.as_built().is_some_and(is_true) {
                true => recorded.take_from(&stated, &section),
                false => self.report_frozen(&section, remarks),
            }
        }
        object.set(
            &["metadata", "annotations", labels::INSTALLED_WITH],
            recorded.to_string(),
        );
        stated == recorded
    }

    /// Those of the `stated` fields whose lines have not changed since adoption, and which so stay
    /// as they were found.
    pub fn kept_since_adoption(&self, object: &mut Object, stated: &Value) -> Digests {
        if !self.is_adopted() {
            return Digests::default();
        }
        let stated = Digests::of(stated);
        let kept = match self.annotation(labels::ADOPTED) {
            Some(recorded) => Digests::parse(recorded).shared_with(&stated),
            None => stated,
        };
        object.set(
            &["metadata", "annotations", labels::ADOPTED],
            kept.to_string(),
        );
        kept
    }
}
