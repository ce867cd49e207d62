//! What Hive makes of the flat vSphere fields of a pool.

use serde_json::{Value, json};

/// Its `infrastructure`: the flat fields again, and one vCenter and failure domain made of them.
pub fn infrastructure(flat: &Value) -> Value {
    let (server, datacenter) = (&flat["vCenter"], &flat["datacenter"]);
    let mut topology = json!({
        "datacenter": datacenter,
        "computeCluster": flat["cluster"],
        "datastore": flat["defaultDatastore"],
        "networks": [flat["network"]],
    });
    let mut derived = json!({
        "vCenter": server,
        "datacenter": datacenter,
        "cluster": flat["cluster"],
        "defaultDatastore": flat["defaultDatastore"],
        "network": flat["network"],
        "vcenters": [{
            "server": server, "port": 443, "datacenters": [datacenter], "user": "", "password": "",
        }],
    });
    if let Some(folder) = flat.get("folder") {
        topology["folder"] = folder.clone();
        derived["folder"] = folder.clone();
    }
    derived["failureDomains"] = json!([{
        "name": "generated-failure-domain",
        "region": "generated-region",
        "zone": "generated-zone",
        "server": server,
        "topology": topology,
    }]);
    derived
}
