//! The templates open to a namespace, and the ways between them.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use itertools::Itertools;

use crate::api::{
    Kind, Snapshot, kinds,
    release::Wanted,
    templates::{ChainSpec, ClusterTemplate, TemplateChain, TemplateSpec, Topology},
};

pub const KINDS: [Kind; 2] = [kinds::CLUSTER_TEMPLATE, kinds::TEMPLATE_CHAIN];

/// For each template of a chain, those that it may move to.
pub type Edges = BTreeMap<String, BTreeSet<String>>;

pub fn edges_of<'a>(chains: impl IntoIterator<Item = &'a ChainSpec>) -> Edges {
    let mut edges = Edges::new();
    for supported in chains
        .into_iter()
        .flat_map(|chain| &chain.supported_templates)
    {
        let targets = supported
            .available_upgrades
            .iter()
            .map(|to| to.name.clone());
        edges
            .entry(supported.name.clone())
            .or_default()
            .extend(targets);
    }
    edges
}

/// The templates open to a namespace, and the upgrades between them.
#[derive(Clone, Default)]
pub struct Catalog {
    namespace: Option<String>,
    /// Whether there may be more templates than these.
    pub(super) open: bool,
    templates: BTreeMap<String, TemplateSpec>,
    edges: Edges,
}

impl Catalog {
    pub fn of(hub: &Snapshot, namespace: &str) -> Self {
        Self {
            namespace: Some(namespace.into()),
            ..Self::new(
                hub.all_in(namespace),
                hub.all_in::<TemplateChain>(namespace)
                    .map(|chain| &chain.spec),
            )
        }
    }

    /// Whatever their namespace, for when there is no hub to distribute them.
    pub fn of_all(objects: &Snapshot) -> Self {
        Self::new(
            objects.all(),
            objects.all::<TemplateChain>().map(|chain| &chain.spec),
        )
    }

    fn new<'a>(
        templates: impl Iterator<Item = &'a ClusterTemplate>,
        chains: impl Iterator<Item = &'a ChainSpec>,
    ) -> Self {
        Self {
            namespace: None,
            open: false,
            templates: templates
                .map(|template| (template.name().into(), template.spec.clone()))
                .collect(),
            edges: edges_of(chains),
        }
    }

    pub fn open(self, open: bool) -> Self {
        Self { open, ..self }
    }

    /// " in namespace NAME", if it is that of one.
    pub fn place(&self) -> String {
        self.namespace
            .as_ref()
            .map(|namespace| format!(" in namespace {namespace}"))
            .unwrap_or_default()
    }

    pub fn get(&self, name: &str) -> Option<&TemplateSpec> {
        self.templates.get(name)
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.templates.keys().map(String::as_str)
    }

    pub fn version(&self, name: &str) -> Option<Wanted> {
        self.get(name)?.version.parse().ok()
    }

    /// The templates one step from `name`, oldest first.
    pub fn upgrades(&self, name: &str) -> Vec<&str> {
        let targets = self
            .edges
            .get(name)
            .into_iter()
            .flatten()
            .filter(|target| self.templates.contains_key(*target));
        targets
            .map(String::as_str)
            .sorted_by_cached_key(|target| self.age(target))
            .collect()
    }

    /// Orders by version, then by name with its numbers as numbers: `0-0-10` is later than `0-0-9`.
    fn age(&self, name: &str) -> impl Ord + use<> {
        let version = self.version(name).map(|wanted| match wanted {
            Wanted::Minor(major, minor) => (major, minor, u64::MAX),
            Wanted::Exact(version) => (version.major, version.minor, version.patch),
        });
        (
            version,
            name.split(['-', '.'])
                .map(|part| (part.parse::<u64>().ok(), part.to_owned()))
                .collect_vec(),
        )
    }

    /// The templates that chains hold for one type of cluster, newest first.
    pub fn of_type(&self, provider: &str, topology: Topology) -> Vec<&str> {
        let fits = |name: &&str| {
            self.get(name)
                .is_some_and(|spec| spec.provider == provider && spec.topology == topology)
        };
        self.edges
            .keys()
            .map(String::as_str)
            .filter(fits)
            .sorted_by_cached_key(|name| self.age(name))
            .rev()
            .collect()
    }

    /// The shortest way from `from` to each template that it can reach, without `from` itself.
    pub fn paths(&self, from: &str) -> BTreeMap<&str, Vec<&str>> {
        let mut paths = BTreeMap::<&str, Vec<&str>>::new();
        let mut queue = VecDeque::from([Vec::<&str>::new()]);
        while let Some(path) = queue.pop_front() {
            for next in self
                .upgrades(path.last().copied().unwrap_or(from))
                .into_iter()
                .rev()
            {
                if next != from && !paths.contains_key(next) {
                    let longer = [&path[..], &[next]].concat();
                    paths.insert(next, longer.clone());
                    queue.push_back(longer);
                }
            }
        }
        paths
    }

    /// The template to deploy and, for an upgrade, the one to move to. What is stated is never
    /// overridden.
    pub fn pick<'a>(
        &'a self,
        (provider, topology): (&str, Topology),
        upgrade: bool,
        (template, target): (Option<&'a str>, Option<&'a str>),
    ) -> Result<(&'a str, Option<&'a str>), String> {
        let place = self.place();
        for name in template.into_iter().chain(target.filter(|_| upgrade)) {
            let spec = self
                .get(name)
                .ok_or_else(|| format!("there is no template `{name}`{place}"))?;
            if (spec.provider.as_str(), spec.topology) != (provider, topology) {
                return Err(format!(
                    "`{name}` is a {} {} template",
                    spec.provider, spec.topology
                ));
            }
        }
        let candidates =
            template.map_or_else(|| self.of_type(provider, topology), |name| vec![name]);
        let newest = *candidates
            .first()
            .ok_or_else(|| format!("no chain{place} has a {provider} {topology} template"))?;
        if !upgrade {
            return Ok((newest, None));
        }
        for name in candidates {
            let reached = match target {
                Some(target) => self.paths(name).contains_key(target).then_some(target),
                None => self.upgrades(name).last().copied(),
            };
            if reached.is_some() {
                return Ok((name, reached));
            }
        }
        let from = match template {
            Some(name) => format!("`{name}`"),
            None => format!("any {provider} {topology} template"),
        };
        let to = target
            .map(|name| format!(" to `{name}`"))
            .unwrap_or_default();
        Err(format!("no chain{place} has an upgrade from {from}{to}"))
    }
}
