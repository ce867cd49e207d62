//! What is printed: text stays text, and JSON is one document.

use std::{
    io::{BufRead, BufReader},
    process::Stdio,
};

use crate::support::*;

fn document(ran: &Ran) -> Value {
    serde_json::from_str(&ran.out).unwrap_or_else(|error| panic!("{error}: {ran}"))
}

#[test]
fn text_from_a_file_or_a_hub_stays_text() {
    let hub = TestHub::new();
    let runbook = "{run: kubectl acm-provision status, password: see-the-wiki}";
    hub.write(
        "m.yaml",
        format!("{{apiVersion: v1, kind: ConfigMap, metadata: {{name: a}}, data: {runbook}}}"),
    );
    let relay = Relay::new(&hub, |_, _| None);
    let flags = &relay.flags;
    hub.run(&format!(
        "diff --additional-system-manifests m.yaml {flags}"
    ))
    .exits(1)
    .shows(r#"+ run: "kubectl acm-provision status""#)
    .shows("+ password: see-the-wiki");

    hub.write("v.yaml", values("g", "", &[("east", "")]));
    hub.ok("apply -f v.yaml");
    let invisible = ["\u{9b}", "\u{202e}", "\u{200b}", "\u{e0041}"];
    let message = format!("run kubectl acm-provision version{}!", invisible.concat());
    hub.api.set_status(
        CLUSTER_DEPLOYMENT.named("east"),
        json!({"conditions": [condition("ProvisionStopped", "True", "Odd", &message)]}),
    );
    let shown = |line: &str| {
        let ran = hub.run(&format!("{line} {flags}"));
        invisible.iter().fold(ran, |ran, text| ran.hides(text))
    };
    let marked = format!(
        "Odd: run kubectl acm-provision version{}!",
        "\u{fffd}".repeat(4)
    );
    let hint = format!("kubectl acm-provision {flags} cluster describe east");
    shown("status").shows(&marked).shows(&hint);
    shown("cluster describe east").shows(&marked).shows(&hint);
    shown("apply -f v.yaml --wait").says(&marked).says(&hint);
    let cause = format!("Odd: {message}");
    assert_eq!(document(&shown("status -o json"))[0]["cause"], cause);
    assert_eq!(
        documents(&shown("status -o yaml").out)[0][0]["cause"],
        cause
    );

    for name in ["../x", "a/../x", "a%2Fb/x", "x?watch=1", "a/"] {
        let requests = hub.requests(|| {
            hub.run(&format!("placement get '{name}' --timeout 5s"))
                .exits(2)
                .says("is not a name for a");
        });
        assert!(requests.is_empty(), "{requests:?}");
    }

    let silent = Relay::new(&hub, |_, _| Some(Fault::Hang));
    hub.run(&format!("status --timeout 1s {}", silent.flags))
        .exits(4)
        .says("timed out waiting for")
        .hides("cannot reach");

    let mut command = hub.command(BINARY, "status --watch -o json --timeout 10m");
    let mut watch = command.stdout(Stdio::piped()).spawn().unwrap();
    let lines = BufReader::new(watch.stdout.take().unwrap()).lines();
    let first: String = lines
        .map(Result::unwrap)
        .take_while(|line| line != "]")
        .collect();
    assert!(first.contains(r#""name": "east""#), "{first}");
    let ended = (0..500).find_map(|_| {
        std::thread::sleep(std::time::Duration::from_millis(20));
        watch.try_wait().unwrap()
    });
    watch.kill().and_then(|()| watch.wait()).unwrap();
    assert_eq!(ended.and_then(|status| status.code()), Some(0));
}

#[test]
fn a_failure_is_one_json_document() {
    let home = Home::new();
    home.write("v.yaml", values("g", "", &[("a", "fps: true")]));
    for command in ["validate", "render", "apply"] {
        let ran = home.run(&format!("{command} -f v.yaml -o json")).exits(2);
        let error = json!({"file": "v.yaml", "line": 5, "message": "`fps` is not a key of `clusterDeployments`", "remedy": "Did you mean `fips`?"});
        assert_eq!(document(&ran), json!({"errors": [error], "notices": []}));
    }
    let ran = home
        .run("status -ojson --nonsense")
        .exits(2)
        .says("--nonsense");
    let error = &document(&ran)["errors"][0];
    assert_eq!(error["message"], "unexpected argument '--nonsense' found");
    assert_eq!(
        (&error["file"], &error["line"]),
        (&Value::Null, &Value::Null)
    );
    assert_eq!(home.run("status --nonsense").exits(2).out, "");
}

#[test]
fn a_result_holds_the_notices_of_its_run() {
    let home = Home::new();
    let entry = "install_config: {novelty: 1}";
    home.write("v.yaml", values("g", "", &[("a", entry)]));
    let notice = json!({"file": "v.yaml", "line": 5, "message": "`novelty` is passed to the installer unchecked", "remedy": "The installer ignores keys that it does not know."});
    let summary = home.json("validate -f v.yaml");
    for result in [&summary, &home.json("render -f v.yaml")] {
        assert!(
            result["notices"].as_array().unwrap().contains(&notice),
            "{result}"
        );
    }
    assert_eq!(
        documents(&home.ok("validate -f v.yaml -o yaml").out),
        [summary]
    );
}
