//! Brings back what a release stored: a hub's objects, and a local hub's folder.
//!
//! It speaks to the API server directly, so that no change to the product can change what is
//! restored.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    fs::File,
    net::TcpListener,
    path::{Path, PathBuf},
};

use flate2::read::GzDecoder;
use http::Method;

use crate::support::*;

/// Objects by `KIND/NAMESPACE/NAME`, or by `KIND/NAME` where they have no namespace.
pub type Objects = BTreeMap<String, Value>;

pub fn fixture(name: &str) -> String {
    repository(&format!("tests/fixtures/released/0.1.0/{name}"))
}

fn unzipped(name: &str) -> GzDecoder<File> {
    GzDecoder::new(File::open(fixture(name)).unwrap())
}

pub fn unzipped_text(name: &str) -> String {
    std::io::read_to_string(unzipped(name)).unwrap()
}

/// Puts the files that the release was given where it had them.
pub fn copy_input(home: &Home) {
    let input = fixture("input");
    for entry in walkdir::WalkDir::new(&input) {
        let path = entry.unwrap().into_path();
        if path.is_file() {
            let name = path.strip_prefix(&input).unwrap().to_str().unwrap();
            home.write(name, std::fs::read(&path).unwrap());
        }
    }
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

pub fn key_of(object: &Value) -> String {
    let (kind, name) = (text(&object["kind"]), text(&object["metadata"]["name"]));
    match object["metadata"]["namespace"].as_str() {
        Some(namespace) => format!("{kind}/{namespace}/{name}"),
        None => format!("{kind}/{name}"),
    }
}

fn collection_path(object: &Value, namespace: Option<&str>) -> String {
    let group = match text(&object["apiVersion"]) {
        "v1" => "/api/v1".to_owned(),
        other => format!("/apis/{other}"),
    };
    let plural = format!("{}s", text(&object["kind"]).to_lowercase());
    match namespace {
        Some(namespace) => format!("{group}/namespaces/{namespace}/{plural}"),
        None => format!("{group}/{plural}"),
    }
}

fn owner_uid(object: &Value) -> Option<&str> {
    object["metadata"]["ownerReferences"][0]["uid"].as_str()
}

/// Without the fields that only the server may set.
fn portable(object: &Value) -> Value {
    let mut object = object.clone();
    let metadata = object["metadata"].as_object_mut().unwrap();
    for field in ["uid", "resourceVersion", "generation", "creationTimestamp"] {
        metadata.remove(field);
    }
    if object["kind"] == "CustomResourceDefinition" {
        object["status"].take();
    }
    object
}

/// A test hub that holds the objects of a fixture.
pub struct Restored {
    pub hub: TestHub,
    client: kube::Client,
    /// The path that lists each of the fixture's kinds.
    collections: BTreeSet<String>,
}

impl Restored {
    pub fn from_fixture(name: &str) -> Self {
        let mut objects: Vec<Value> = unzipped_text(name)
            .lines()
            .map(|line| serde_json::from_str(line).unwrap())
            .collect();
        objects.sort_by_key(|object| match text(&object["kind"]) {
            "CustomResourceDefinition" | "Namespace" => 0,
            _ if owner_uid(object).is_none() => 1,
            _ => 2,
        });

        let hub = TestHub::new();
        copy_input(&hub);
        let config = config_of(&hub.read("kubeconfig"));
        let restored = Self {
            client: block_on(async { kube::Client::try_from(config).unwrap() }),
            collections: objects
                .iter()
                .map(|object| collection_path(object, None))
                .collect(),
            hub,
        };

        let mut new_uids = HashMap::<String, Value>::new();
        for mut object in objects {
            if let Some(owner) = owner_uid(&object).map(|old| new_uids[old].clone()) {
                object["metadata"]["ownerReferences"][0]["uid"] = owner;
            }
            let live = restored.restore(&portable(&object));
            assert_eq!(portable(&live), portable(&object), "not restored exactly");
            new_uids.insert(
                text(&object["metadata"]["uid"]).into(),
                live["metadata"]["uid"].clone(),
            );
        }
        restored
    }

    fn restore(&self, object: &Value) -> Value {
        let collection = collection_path(object, object["metadata"]["namespace"].as_str());
        let path = format!("{collection}/{}", text(&object["metadata"]["name"]));
        let created = self.create(&collection, object);
        if created["status"].is_null() && !object["status"].is_null() {
            let status = json!({"status": object["status"]});
            self.send(Method::PATCH, &format!("{path}/status"), &status)
                .unwrap();
        }
        // Creating it made us the owner of every field. A write of the owners alone is taken as it
        // is, and one empty entry stands for none.
        let owners = match &object["metadata"]["managedFields"] {
            Value::Null => json!([{}]),
            owners => owners.clone(),
        };
        let patch = json!({"metadata": {"managedFields": owners}});
        self.send(Method::PATCH, &path, &patch).unwrap()
    }

    fn create(&self, collection: &str, object: &Value) -> Value {
        let mut created = Value::Null;
        eventually(&format!("{collection} is served"), || {
            match self.send(Method::POST, collection, object) {
                Err(kube::Error::Api(status)) if status.code == 404 => return false,
                answer => created = answer.unwrap(),
            }
            true
        });
        created
    }

    fn send(&self, method: Method, path: &str, body: &Value) -> kube::Result<Value> {
        let content_type = match method {
            Method::PATCH => "application/merge-patch+json",
            _ => "application/json",
        };
        let request = http::Request::builder()
            .method(method)
            .uri(path)
            .header(http::header::CONTENT_TYPE, content_type)
            .body(body.to_string().into_bytes());
        block_on(self.client.request(request.unwrap()))
    }

    /// Every object of the fixture's kinds, except those that only wait for the garbage collector.
    pub fn objects(&self) -> Objects {
        let mut objects = Objects::new();
        for collection in &self.collections {
            let request = http::Request::get(collection).body(Vec::new()).unwrap();
            let list: Value = block_on(self.client.request(request)).unwrap();
            for mut object in list["items"].as_array().unwrap().iter().cloned() {
                object["kind"] = text(&list["kind"]).trim_end_matches("List").into();
                objects.insert(key_of(&object), object);
            }
        }
        let uids: BTreeSet<String> = objects
            .values()
            .map(|object| text(&object["metadata"]["uid"]).into())
            .collect();
        objects.retain(|_, object| owner_uid(object).is_none_or(|owner| uids.contains(owner)));
        objects
    }
}

/// A home with the release's local hub in it, stopped.
pub fn home_with_local_hub() -> Home {
    let home = Home::new();
    copy_input(&home);
    tar::Archive::new(unzipped("local-hub.tar.gz"))
        .unpack(home.path("state"))
        .unwrap();
    let mut planes: Vec<PathBuf> = std::fs::read_dir(home.path("state/acm-provision/clusters"))
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .collect();
    planes.push(home.path("state/acm-provision/hub"));
    let _held_until_all_are_chosen: Vec<_> = planes
        .iter()
        .flat_map(|plane| move_to_free_ports(plane))
        .collect();
    home
}

/// Two copies of the fixture have the same keys, so on the same ports one could take the other's
/// etcd for its own.
fn move_to_free_ports(plane: &Path) -> [TcpListener; 3] {
    let read = |name: &str| std::fs::read_to_string(plane.join(name)).unwrap();
    let mut record: Value = serde_json::from_str(&read("plane.json")).unwrap();
    let address = |record: &Value| format!("127.0.0.1:{}", record["ports"]["api"]);
    let old_address = address(&record);
    let listeners = ["api", "etcd", "peer"].map(|name| {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        record["ports"][name] = listener.local_addr().unwrap().port().into();
        listener
    });
    let kubeconfig = read("kubeconfig").replace(&old_address, &address(&record));
    std::fs::write(plane.join("kubeconfig"), kubeconfig).unwrap();
    std::fs::write(plane.join("plane.json"), record.to_string()).unwrap();
    listeners
}
