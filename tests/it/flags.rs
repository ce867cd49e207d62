//! Flags take effect, whatever a file says.

use crate::support::*;

#[test]
fn flags_win_over_the_file_and_over_waiting() {
    let hub = TestHub::new();
    hub.write(
        "aws",
        "[default]\naws_access_key_id = AKIA\naws_secret_access_key = key\n",
    );
    hub.write("pull.json", r#"{"auths": {"r": {"auth": "dTpw"}}}"#);
    hub.ok("credentials create mine --provider aws --login-file aws --pull-secret-file pull.json");
    let files = [
        "openshiftVersion: 4.19.0\nbaseDomain: old.com\nplatform: {aws: {region: us-west-1}}\n\
         workers: {count: 9, platform: {aws: {type: old}}}\nawsKeyPath: secret/aws\n\
         acmlabels: [{name: tier, value: old}, {name: kept, value: 'yes'}]",
        "version: 4.19.0\nlabels: [{tier: old}, {kept: 'yes'}]\ninstall_config:\n  metadata: {name: old}\n  \
         baseDomain: old.com\n  platform: {aws: {region: us-west-1}}\n  \
         compute: [{name: worker, replicas: 9, platform: {aws: {type: old}}}]",
        "platform: {gcp: {region: us-east1, projectID: p}}\ncontrolPlane: {platform: {gcp: {type: n2}}}\n\
         workers: [{count: 9}]\nacmLabels: {tier: old, kept: 'yes'}",
    ];
    let flags = "--platform aws --version 4.20.1 --base-domain new.com --region us-east-2 --workers 4 \
                 --worker-type m6i.2xlarge --credentials mine --label tier=new --wait=false";
    for (index, file) in files.iter().enumerate() {
        let name = format!("c{index}");
        hub.write("entry.yaml", file);
        hub.ok(&format!("cluster create {name} -f entry.yaml {flags}"));
        let secret = hub
            .api
            .get(SECRET.id(&name, format!("{name}-install-config")));
        let config = documents(&decoded(&secret, "install-config.yaml")).remove(0);
        let (workers, managed) = (&config["compute"][0], MANAGED_CLUSTER.named(&name));
        assert_eq!(
            json!([
                config["metadata"]["name"],
                config["baseDomain"],
                config["platform"],
                workers["replicas"],
                workers["platform"]["aws"]["type"],
                hub.api.label(managed.clone(), "tier"),
                hub.api.label(managed, "kept"),
            ]),
            json!([name, "new.com", {"aws": {"region": "us-east-2"}}, 4, "m6i.2xlarge", "new", "yes"])
        );
        let deployment = hub.api.get(CLUSTER_DEPLOYMENT.named(&name));
        assert_eq!(
            deployment["metadata"]["annotations"][labels::VERSION],
            "4.20.1"
        );
    }

    hub.write(
        "mc.yaml",
        "INFRASTRUCTURE_PROVIDER: aws\nCLUSTER_NAME: mgmt\nCLUSTER_PLAN: prod\nAWS_REGION: us-east-2\n\
         BASE_DOMAIN: example.com\nOPENSHIFT_VERSION: 4.20.1\nACM_CREDENTIALS: mine\n",
    );
    hub.ok("management-cluster create -f mc.yaml --wait=false --timeout 30s")
        .says("mgmt is not a hub yet")
        .says("Run the same command again");
    assert!(hub.api.has(CLUSTER_DEPLOYMENT.named("mgmt")));
}
