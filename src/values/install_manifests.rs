//! `installManifests`, and what a cluster with `credentialsMode: Manual` needs of them.

use std::{
    collections::HashMap,
    path::{Component, Path, PathBuf},
    sync::{Arc, Mutex, PoisonError},
};

use itertools::Itertools;

use super::{secrets, section::Section};
use crate::{
    api::kinds,
    cluster::{ManifestFile, SecretName},
    error::{Finding, Origin},
    manifests,
    manifests::Document,
    platform::Cloud,
    schema::Review,
    yaml,
    yaml::Node,
};

const KEY: &str = "installManifests";
const SIGNING_KEY: &str = "serviceAccountSigningKey";
/// All that a Secret or a ConfigMap can hold.
const MOST_BYTES: usize = 1 << 20;
/// A cluster's first API server looks for its issuer in the file of this name.
const ISSUER_FILE: &str = "cluster-authentication-02-config.yaml";
/// What HyperShift can give the nodes of a NodePool.
const FOR_NODES: [&str; 6] = [
    "MachineConfig",
    "KubeletConfig",
    "ContainerRuntimeConfig",
    "ClusterImagePolicy",
    "ImageContentSourcePolicy",
    "ImageDigestMirrorSet",
];

type Loaded = Result<Vec<Arc<ManifestFile>>, Vec<Finding>>;

/// The paths that have been read, since thousands of entries may name the same.
#[derive(Default)]
pub struct Files(Mutex<HashMap<PathBuf, Loaded>>);

impl Files {
    fn at(&self, path: &Path) -> Loaded {
        let known = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(loaded) = known().get(path) {
            return loaded.clone();
        }
        let loaded = load(path);
        known().entry(path.into()).or_insert(loaded).clone()
    }
}

fn load(path: &Path) -> Loaded {
    let (mut files, mut findings) = (Vec::new(), Vec::new());
    for source in manifests::sources(path, &mut Vec::new(), &mut findings) {
        match load_file(&source) {
            Ok(file) => files.push(Arc::new(file)),
            Err(found) => findings.extend(found),
        }
    }
    if findings.is_empty() {
        Ok(files)
    } else {
        Err(findings)
    }
}

fn load_file(path: &Path) -> Result<ManifestFile, Vec<Finding>> {
    let origin = Origin::of_path(path);
    let refuse = |problem: &str, remedy: &str| Err(vec![origin.finding(problem, remedy)]);
    if path.is_dir() {
        return refuse(
            "this is a kustomization, which no installer builds",
            "Name a file with the output of `kubectl kustomize`.",
        );
    }
    let text = yaml::read_text(path)
        .map_err(|finding| vec![finding])?
        .replace("\r\n", "\n");
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let is_plain = name
        .bytes()
        .all(|it| it.is_ascii_alphanumeric() || b"-_.".contains(&it));
    if !is_plain || name.starts_with('.') || !manifests::is_manifest(path) {
        return refuse(
            "the installer would not find a file of this name",
            "Use letters, digits and `-_.`, and end it in .yaml, .yml or .json.",
        );
    } else if text.len() > MOST_BYTES {
        return refuse(
            "this file is larger than the 1 MiB that a Secret can hold",
            "Apply it once the cluster runs.",
        );
    }
    let (documents, findings) =
        Document::all_in(yaml::parse(&text, &origin).map_err(|finding| vec![finding])?);
    if !findings.is_empty() {
        return Err(findings);
    }
    let names_issuer = |it: &Document| {
        it.kind == "Authentication" && it.body["spec"]["serviceAccountIssuer"].is_string()
    };
    let names_issuer = documents.iter().any(names_issuer);
    if names_issuer && name != ISSUER_FILE {
        return refuse(
            "the install would miss this issuer, and time out",
            &format!("Name the file {ISSUER_FILE}, as ccoctl does."),
        );
    }
    let kinds = documents
        .into_iter()
        .map(|it| (it.kind, it.origin))
        .collect();
    Ok(ManifestFile {
        name: name.into(),
        text,
        kinds,
        names_issuer,
    })
}

/// The entry's files, by name.
pub fn read(
    entry: &Node,
    (section, cloud): (Section, &Cloud),
    known: &Files,
    review: &mut Review,
) -> Vec<Arc<ManifestFile>> {
    let mut files = Vec::new();
    for item in entry.list(KEY) {
        let stated = item.as_text().unwrap_or_default();
        let path = Path::new(item.origin.file).with_file_name("").join(stated);
        if stated.is_empty() || !path.exists() {
            review.error(
                &item.origin,
                format!("there is no {}", Origin::of_path(&path)),
                "Name a file or a folder, relative to this file.",
            );
            continue;
        }
        match known.at(&path) {
            Ok(found) if found.is_empty() => review.error(
                &item.origin,
                format!("`{stated}` holds no manifests"),
                "Put .yaml, .yml or .json files there.",
            ),
            Ok(found) => files.extend(found.into_iter().map(|file| (file, &item.origin))),
            Err(findings) => review.errors.extend(findings),
        }
    }
    files.sort_by(|(a, _), (b, _)| a.name.cmp(&b.name));
    for (file, origin) in files.iter().duplicates_by(|(file, _)| &file.name) {
        review.error(
            origin,
            format!("two of the install manifests are named {}", file.name),
            "The installer gets them in one folder: rename one.",
        );
    }
    let files = files.into_iter().map(|(file, _)| file).collect_vec();
    let bytes: usize = files
        .iter()
        .map(|file| file.name.len() + file.text.len())
        .sum();
    if bytes > MOST_BYTES {
        let problem = format!(
            "the install manifests come to {} KiB, and a Secret holds 1024",
            bytes / 1024
        );
        review.error(
            entry.origin_of(KEY),
            problem,
            "Apply some of them once the cluster runs.",
        );
    }
    for (kind, origin) in files.iter().flat_map(|file| &file.kinds) {
        if section == Section::Hosted && !FOR_NODES.contains(&kind.as_str()) {
            review.error(
                origin,
                format!("a hosted cluster cannot be installed with a {kind}"),
                format!("HyperShift takes only: {}.", FOR_NODES.join(", ")),
            );
        } else if cloud.is_bare_metal() && kind == kinds::SECRET.name {
            review.error(
                origin,
                "on bare metal this Secret would lie in a ConfigMap, which is no secret",
                "Bring it to the cluster once that runs.",
            );
        }
    }
    files
}

/// A template is written by someone else, and must not have any file of this machine sent to the hub.
pub fn confine(defaults: &mut Node, review: &mut Review) {
    let is_below = |path: &str| {
        let is_visible = |part: Component| matches!(part, Component::Normal(name) if !name.as_encoded_bytes().starts_with(b"."));
        Path::new(path).components().all(is_visible)
    };
    let known = review.errors.len();
    review.check_items(
        defaults,
        KEY,
        is_below,
        "A template names only paths below the folder of the values file.",
    );
    if review.errors.len() > known {
        defaults.remove(KEY);
    }
}

/// That of a cluster that Hive installs. It also settles `credentialsMode`, where only one will do.
pub fn signing_key(
    entry: &mut Node,
    section: Section,
    cloud: &Cloud,
    review: &mut Review,
) -> Option<SecretName> {
    let modes = cloud
        .standalone
        .as_ref()
        .filter(|_| section != Section::Hosted)?
        .credentials_modes;
    let signs_tokens = modes.len() > 1;
    if modes == ["Manual"] || (signs_tokens && entry.has(SIGNING_KEY)) {
        entry.default_at(&["credentialsMode"], &"Manual".into());
    }
    let key = entry.at(SIGNING_KEY)?;
    if signs_tokens {
        review.check(
            entry,
            "credentialsMode",
            |mode| mode == "Manual",
            "A signing key goes with `Manual`.",
        );
    } else {
        review.forbid(
            entry,
            SIGNING_KEY,
            "This platform has no short-lived credentials.",
        );
    }
    review.require(key, "name", "Name the Secret that holds the private key.");
    secrets::name(entry, "serviceAccountSigningKey.name", review)
}

/// In manual mode nothing in the cluster makes its operators' logins, so they must come with the install.
pub fn check_logins(entry: &Node, files: &[Arc<ManifestFile>], is_pool: bool, unfit: &mut Review) {
    const MODE: &str = "credentialsMode";
    let (mode, role) = (entry.origin_of(MODE), "platform.aws.credentialsAssumeRole");
    if entry.text(MODE) != Some("Manual") {
        if entry.has(role) {
            let problem = "a role's login expires, so the cluster cannot keep it for its operators";
            unfit.notice(
                entry.origin_of(role),
                problem,
                "Give them their own, with `credentialsMode: Manual` and `installManifests`.",
            );
        }
    } else if is_pool {
        let problem = "with `credentialsMode: Manual` a cluster needs manifests, which Hive cannot give to those of a pool";
        unfit.error(mode, problem, "Move the entry to `clusterDeployments`.");
    } else if !entry.has(KEY) {
        let remedy = "With `credentialsMode: Manual`, name the folder `manifests` that ccoctl made, and its key in `serviceAccountSigningKey`.";
        unfit.error(mode, format!("`{KEY}` is missing"), remedy);
    } else if !files.is_empty() && !files.iter().any(|file| file.holds_secret()) {
        unfit.notice(
            entry.origin_of(KEY),
            "no install manifest is a Secret, so the cluster's operators will have no login",
            "Add the folder `manifests` that ccoctl made.",
        );
    }
    match (
        files.iter().any(|file| file.names_issuer),
        entry.has(SIGNING_KEY),
    ) {
        (true, false) => unfit.error(
            entry.origin_of(KEY),
            format!("`{SIGNING_KEY}` is missing"),
            format!(
                "The cloud trusts only the key of the issuer in {ISSUER_FILE}: name its Secret."
            ),
        ),
        (false, true) if !files.is_empty() => unfit.notice(
            entry.origin_of(SIGNING_KEY),
            "no install manifest names the issuer of this key",
            format!("Add the {ISSUER_FILE} that ccoctl made."),
        ),
        _ => {}
    }
}
