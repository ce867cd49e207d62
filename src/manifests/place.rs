//! Gives each document its kind and namespace, and holds the documents against each other.

use std::collections::{HashMap, HashSet};

use serde_json::Value;

use super::{document::Document, load::Manifests, order};
use crate::{
    api::{Id, Kind, Object, kinds},
    error::Finding,
};

/// Kubernetes' and OpenShift's commoner cluster-scoped kinds, for when there is no hub to ask.
const CLUSTER_SCOPED: [&str; 17] = [
    "APIService",
    "CSIDriver",
    "CertificateSigningRequest",
    "ClusterIssuer",
    "FlowSchema",
    "GatewayClass",
    "HiveConfig",
    "ImageContentSourcePolicy",
    "ImageDigestMirrorSet",
    "IngressClass",
    "MutatingWebhookConfiguration",
    "PersistentVolume",
    "PriorityLevelConfiguration",
    "SecurityContextConstraints",
    "StorageClass",
    "ValidatingAdmissionPolicy",
    "ValidatingAdmissionPolicyBinding",
];

/// Whether nothing but a guess says that the kind exists.
pub fn is_assumed(kind: Kind) -> bool {
    kind.plural.is_empty()
}

pub struct Placed {
    /// In apply order.
    pub objects: Vec<Object>,
    pub findings: Vec<Finding>,
}

impl Manifests {
    /// The kinds that CRDs among the manifests bring.
    fn defined_kinds(&self) -> Vec<Kind> {
        let crds = self.of_kind(kinds::CRD);
        crds.flat_map(|crd| defined_kinds(&crd.body)).collect()
    }

    pub fn of_kind(&self, kind: Kind) -> impl Iterator<Item = &Document> {
        let is_one = move |document: &&Document| kind.is(&document.api_version, &document.kind);
        self.documents.iter().filter(is_one)
    }

    /// The API versions that only the hub can explain.
    pub fn unknown_api_versions(&self) -> HashSet<&str> {
        let mut catalog = Catalog::new(self.defined_kinds());
        let unknown = self
            .documents
            .iter()
            .filter(|document| is_assumed(catalog.kind_of(document)));
        unknown
            .map(|document| document.api_version.as_str())
            .collect()
    }

    /// `served` holds what the hub said of [`Self::unknown_api_versions`], if there is a hub.
    pub fn place(&self, system_namespace: &str, served: &[Kind]) -> Placed {
        let mut catalog = Catalog::new([self.defined_kinds().as_slice(), served].concat());
        let mut placed = Placed {
            objects: Vec::new(),
            findings: Vec::new(),
        };
        let mut first = HashMap::<Id, (usize, &Document)>::new();
        for document in &self.documents {
            let namespace = document.namespace.as_deref().unwrap_or(system_namespace);
            let id = catalog.kind_of(document).id(namespace, &document.name);
            let mut object = Object::new(id.clone(), document.body.clone()).from(&document.origin);
            if let Some(metadata) = object.body["metadata"]
                .as_object_mut()
                .filter(|_| !id.kind.namespaced)
            {
                metadata.remove("namespace");
            }
            let (index, earlier) = *first.entry(id).or_insert((placed.objects.len(), document));
            match placed.objects.get(index) {
                None => placed.objects.push(object),
                Some(kept) if kept.body == object.body => {}
                Some(kept) => placed.findings.push(document.origin.finding(
                    format!(
                        "{} is also defined, differently, at {}",
                        kept.id, earlier.origin
                    ),
                    "Keep one of the two.",
                )),
            }
        }
        order::arrange(&mut placed.objects);
        placed
    }
}

/// A CRD's kind, in each of its versions.
pub fn defined_kinds(crd: &Value) -> Vec<Kind> {
    let spec = &crd["spec"];
    let versions = spec["versions"].as_array().into_iter().flatten();
    versions.filter_map(|it| defined_kind(spec, it)).collect()
}

/// One version of a CRD, unless the CRD is incomplete.
fn defined_kind(spec: &Value, version: &Value) -> Option<Kind> {
    let api_version = format!("{}/{}", spec["group"].as_str()?, version["name"].as_str()?);
    let name = spec["names"]["kind"].as_str()?;
    let plural = spec["names"]["plural"].as_str()?;
    let is_namespaced = spec["scope"] != "Cluster";
    Some(Kind::new(&api_version, name, plural, is_namespaced))
}

struct Catalog<'a> {
    extra: Vec<Kind>,
    met: HashMap<(&'a str, &'a str), Kind>,
}

impl<'a> Catalog<'a> {
    fn new(extra: Vec<Kind>) -> Self {
        Self {
            extra,
            met: HashMap::new(),
        }
    }

    fn kind_of(&mut self, document: &'a Document) -> Kind {
        let (api_version, name) = (document.api_version.as_str(), document.kind.as_str());
        *self.met.entry((api_version, name)).or_insert_with(|| {
            let extra = self
                .extra
                .iter()
                .copied()
                .find(|kind| kind.is(api_version, name));
            let assumed = || Kind::new(api_version, name, "", !CLUSTER_SCOPED.contains(&name));
            extra
                .or_else(|| Kind::known(api_version, name))
                .unwrap_or_else(assumed)
        })
    }
}
