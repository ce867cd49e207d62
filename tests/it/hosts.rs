//! kubectl, Tanzu and shells.

use std::os::unix::fs::{PermissionsExt, symlink};

use crate::support::*;

pub fn write_script(home: &Home, name: &str, text: &str) {
    home.write(name, text);
    std::fs::set_permissions(home.path(name), std::fs::Permissions::from_mode(0o755)).unwrap();
}

/// As Tanzu calls a plugin: under a digest's name, and with the way back to itself.
fn as_tanzu(home: &Home, line: &str) -> std::process::Command {
    let _ = symlink(BINARY, home.path("v0.1.0_abc_global"));
    let mut command = home.command(home.path("v0.1.0_abc_global"), line);
    command.env("TANZU_BIN", home.path("tanzu"));
    command
}

#[test]
fn tanzus_protocol_needs_no_cluster() {
    let home = Home::new();
    let info: Value = serde_json::from_str(&home.ok("info").out).unwrap();
    assert_eq!(
        [
            &info["name"],
            &info["target"],
            &info["group"],
            &info["version"]
        ],
        [
            "acm-provision",
            "global",
            "Run",
            home.ok("version").out.trim()
        ]
    );
    assert!(
        info["version"]
            .as_str()
            .unwrap()
            .strip_prefix('v')
            .unwrap()
            .parse::<semver::Version>()
            .is_ok()
    );
    assert!(
        [
            "description",
            "buildSHA",
            "digest",
            "docURL",
            "pluginRuntimeVersion",
            "binaryArch"
        ]
        .iter()
        .all(|key| info[key].is_string())
    );
    let mapping = &info["commandMap"][0];
    assert_eq!(
        [
            &mapping["srcPath"],
            &mapping["dstPath"],
            &mapping["aliases"][0]
        ],
        ["management-cluster", "management-cluster", "mc"]
    );
    assert_eq!(
        (&mapping["overrides"], &info["completionType"]),
        (&Value::Null, &json!(0))
    );

    home.ok("post-install");
    home.ok("generate-docs --docs-dir pages");
    for page in [
        "tanzu",
        "tanzu_acm-provision",
        "tanzu_acm-provision_cluster_create",
        "tanzu_management-cluster_create",
    ] {
        assert!(
            home.read(&format!("pages/{page}.md"))
                .contains(&page.replace('_', " "))
        );
    }
    home.ok("apply -h")
        .shows("Usage: kubectl acm-provision apply");
    Ran::of(&mut as_tanzu(&home, "apply -h"))
        .shows("Usage: tanzu acm-provision apply")
        .hides("kubectl acm-provision");
    let mut mapped = as_tanzu(&home, "management-cluster create -h");
    Ran::of(mapped.env("TANZU_CLI_COMMAND_MAPPED_FROM", "management-cluster"))
        .shows("Usage: tanzu management-cluster create");
    assert!(
        home.ok("__complete management-cluster cr")
            .out
            .starts_with("create\t")
    );
    assert_eq!(home.ok("__complete cluster describe ''").out, ":4\n");

    write_script(&home, "tanzu", "#!/bin/sh\necho \"$@\"\nexit 7\n");
    Ran::of(&mut as_tanzu(
        &home,
        "management-cluster get x -v 6 --show-details",
    ))
    .exits(7)
    .shows("kubernetes management-cluster get x -v 6 --show-details");
    Ran::of(&mut as_tanzu(
        &home,
        "management-cluster --context a delete",
    ))
    .exits(7)
    .shows("management-cluster --context a delete");
    for line in [
        "--context a management-cluster delete",
        "management-cluster creat",
    ] {
        Ran::of(&mut as_tanzu(&home, line)).exits(2);
    }
}

#[test]
fn the_hub_is_picked_as_kubectl_and_tanzu_pick_it() {
    let hub = TestHub::new();
    hub.ok("clusterset create prod");
    hub.api.import("prod", &["east"]);
    let reaches = |command: &mut std::process::Command| {
        Ran::of(command).exits(0).shows("east imported ready")
    };
    let mut config = documents(&hub.read("kubeconfig")).remove(0);

    // A list of files, of which one is missing and one logs in through a plugin.
    let user = config["users"][0]["user"].take();
    let pem = |key: &str| decoded(&json!({"data": user}), key);
    let login = json!({"clientCertificateData": pem("client-certificate-data"), "clientKeyData": pem("client-key-data")});
    let api_version = "client.authentication.k8s.io/v1";
    hub.write(
        "login.json",
        json!({"apiVersion": api_version, "kind": "ExecCredential", "status": login}).to_string(),
    );
    let exec = json!({"apiVersion": api_version, "command": "cat", "args": ["login.json"], "interactiveMode": "Never"});
    hub.write(
        "users",
        json!({"current-context": "", "users": [{"name": "test", "user": {"exec": exec}}]})
            .to_string(),
    );
    config["users"] = json!([]);
    hub.write("clusters", config.to_string());
    reaches(
        hub.command(BINARY, "status")
            .env("KUBECONFIG", "missing:users:clusters"),
    );

    hub.write("tanzu.yaml", json!({"currentContext": {"kubernetes": "t"}, "contexts": [{"name": "t", "clusterOpts": {"path": "kubeconfig", "context": "test"}}]}).to_string());
    reaches(as_tanzu(&hub, "status").env("KUBECONFIG", "missing"));
    Ran::of(hub.command(BINARY, "status").env("KUBECONFIG", "missing"))
        .exits(2)
        .says("no hub is chosen");
    hub.run("status --context tset")
        .exits(2)
        .says("Did you mean `test`?");
    hub.run("status --token 'wrong\r\n'")
        .exits(3)
        .says("Unauthorized")
        .hides("wrong");
    hub.run("status --as bob --as-group nobody")
        .exits(3)
        .says("User \"bob\" cannot list");
    hub.write("broken", "users: [{name: a, user: {token: hunter2}}\n  x");
    hub.run("status --kubeconfig broken")
        .exits(2)
        .hides("hunter2");

    assert_eq!(hub.ok("__complete cluster delete e").out, "east\n:4\n");
    assert_eq!(
        hub.ok("__complete upgrade plan --context test --clusterset ''")
            .out,
        "prod\n:4\n"
    );
    let mut fish = hub.command(BINARY, "-- kubectl-acm_provision clusterset add p");
    Ran::of(fish.env("ACM_PROVISION_COMPLETE", "fish"))
        .exits(0)
        .shows("prod");
}

#[test]
fn a_proxy_in_the_kubeconfig_is_used() {
    use std::io::{BufRead, BufReader, Write};
    let hub = TestHub::new();
    let proxy = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let mut config = documents(&hub.read("kubeconfig")).remove(0);
    let cluster = &mut config["clusters"][0]["cluster"];
    let address = cluster["server"].as_str().unwrap().replace("https://", "");
    // Only the proxy knows the way to this name.
    cluster["server"] = "https://hub.invalid:6443".into();
    cluster["tls-server-name"] = "localhost".into();
    cluster["proxy-url"] = format!("http://{}", proxy.local_addr().unwrap()).into();
    hub.write("proxied", config.to_string());
    std::thread::spawn(move || {
        for mut near in proxy.incoming().flatten() {
            BufReader::new(&near)
                .lines()
                .map_while(Result::ok)
                .find(String::is_empty);
            near.write_all(b"HTTP/1.1 200 OK\r\n\r\n").unwrap();
            let far = std::net::TcpStream::connect(&address).unwrap();
            for (mut from, mut to) in [
                (near.try_clone().unwrap(), far.try_clone().unwrap()),
                (far, near),
            ] {
                std::thread::spawn(move || std::io::copy(&mut from, &mut to));
            }
        }
    });
    hub.ok("clusterset create far --kubeconfig proxied");
    assert_eq!(hub.api.names(CLUSTER_SET), ["far"]);
}

#[test]
#[ignore = "needs kubectl"]
fn kubectl_finds_runs_and_completes_the_plugin() {
    let mut home = Home::new();
    write_script(
        &home,
        "bin/kubectl_complete-acm_provision",
        &home.ok("completion kubectl").out,
    );
    symlink(BINARY, home.path("bin/kubectl-acm_provision")).unwrap();
    home.environment.push((
        "PATH",
        format!(
            "{}:{}",
            home.path("bin").display(),
            std::env::var("PATH").unwrap()
        ),
    ));
    home.kubectl(&format!(
        "acm-provision validate -f {}",
        repository("examples/values-hub.yaml")
    ))
    .shows("2 clusters will run");
    Ran::of(&mut home.command("kubectl", "acm-provision validate -f missing.yaml")).exits(2);
    home.kubectl("__complete acm-provision cluster hib")
        .shows("hibernate")
        .shows(":4");
    home.kubectl("__complete acm-provision apply --additional-sy")
        .shows("--additional-system-manifests");
}

#[test]
fn a_login_that_ends_is_renewed_and_a_failed_renewal_shows_no_token() {
    let hub = TestHub::new();
    let mut config = documents(&hub.read("kubeconfig")).remove(0);
    let api_version = "client.authentication.k8s.io/v1";
    let login = |status: Value| {
        hub.write(
            "login.json",
            json!({"apiVersion": api_version, "kind": "ExecCredential", "status": status})
                .to_string(),
        )
    };
    config["users"][0]["user"] = json!({"exec": {"apiVersion": api_version, "command": "./plugin", "interactiveMode": "Never"}});
    hub.write("plugged", config.to_string());
    write_script(&hub, "plugin", "#!/bin/sh\ncat login.json\n");
    hub.api.allow(
        "system:serviceaccount:default:robot",
        None,
        json!([{"apiGroups": ["*"], "resources": ["*"], "verbs": ["*"]}]),
    );
    // A token ends with its account, and the server forgets that it was good when it restarts.
    let new_token = || {
        let id = SERVICE_ACCOUNT.id("default", "robot");
        hub.api.delete(id.clone());
        hub.api.create(id, json!({}));
        let request = http::Request::post("/api/v1/namespaces/default/serviceaccounts/robot/token")
            .body(b"{}".into())
            .unwrap();
        let config = config_of(&hub.read("kubeconfig"));
        let answer: Value = block_on(async {
            kube::Client::try_from(config)
                .unwrap()
                .request(request)
                .await
        })
        .unwrap();
        answer["status"]["token"].as_str().unwrap().to_owned()
    };
    let first = new_token();
    login(json!({"token": first}));
    let [mut renewing, mut fixed] = ["--kubeconfig plugged", &format!("--token {first}")]
        .map(|flags| hub.start(&format!("status --watch {flags}")));
    [&mut renewing, &mut fixed]
        .into_iter()
        .for_each(|watch| watch.until_it_says("No clusters"));
    // A login that is brand new is not renewed.
    std::thread::sleep(std::time::Duration::from_secs(2));
    login(json!({"token": new_token()}));
    hub.restart();
    hub.api.import("default", &["late"]);
    renewing.until_it_says("ready");
    fixed.finish().exits(3).says("Log in to the hub again");

    login(json!({"token": "hunter2", "expirationTimestamp": "2001-01-01T00:00:00Z"}));
    write_script(
        &hub,
        "plugin",
        "#!/bin/sh\ncat login.json\necho >> calls\n[ $(wc -l < calls) -le 2 ]\n",
    );
    hub.run("status --kubeconfig plugged -v 9")
        .exits(3)
        .says("its credential plugin ended with")
        .hides("hunter2");
}
