//! Logins as people keep them: to clouds, and to the hub.

use base64::{Engine, prelude::BASE64_STANDARD};

use crate::support::*;

#[test]
fn a_login_is_read_as_its_own_tools_read_it_or_refused_with_the_cause() {
    let hub = TestHub::bare();
    hub.write("pull.json", r#"{"auths": {"r": {"auth": "dTpw"}}}"#);
    let profiles = "\u{feff}[default]\r\naws_access_key_id = AKIASANDBOX\r\naws_secret_access_key = s\r\n\r\n\
        [prod] # production\r\naws_access_key_id=AKIAPROD\r\naws_secret_access_key=p\r\n\
        [role]\r\nrole_arn = arn:aws:iam::1:role/r\r\n";
    hub.write("aws", profiles);
    let create = |flags: &str| {
        hub.run(&format!(
            "credentials create {flags} --pull-secret-file pull.json"
        ))
    };
    for (profile, key) in [("default", "AKIASANDBOX"), ("prod", "AKIAPROD")] {
        create(&format!(
            "{profile} --provider aws --login-file aws --profile {profile}"
        ))
        .exits(0);
        assert_eq!(
            decoded(
                &hub.api.get(SECRET.id("default", profile)),
                "aws_access_key_id"
            ),
            key
        );
    }

    hub.write("gcp.json", r#"{"type": "authorized_user"}"#);
    hub.write("glued.pem", CERTIFICATE.trim().repeat(2));
    hub.write("password", "p");
    let vsphere = "vsphere --from-literal username=u --from-file password=password --from-file cacertificate=glued.pem";
    for (flags, cause) in [
        ("aws --login-file aws --profile role", "assumes a role"),
        ("aws --login-file aws --profile prd", "Did you mean `prod`?"),
        (
            "gcp --login-file gcp.json",
            "is not a service account's key",
        ),
        (vsphere, "no line break between two certificates"),
    ] {
        create(&format!("c --provider {flags}"))
            .exits(2)
            .says(cause);
    }
    hub.write("glued.pem", CERTIFICATE.replace('\n', "\r"));
    create(&format!("v --provider {vsphere}")).exits(0);
    assert_eq!(
        decoded(&hub.api.get(SECRET.id("default", "v")), "cacertificate"),
        CERTIFICATE
    );
    for auth in [json!(""), Value::Null, json!("not base64")] {
        hub.write(
            "pull.json",
            json!({"auths": {"r": {"auth": auth}}}).to_string(),
        );
        create("c --provider aws --login-file aws")
            .exits(2)
            .says("is not USER:PASSWORD in base64");
    }
    assert!(!hub.api.has(SECRET.id("default", "c")));
}

/// A self-signed certificate with CA:TRUE, as openssl makes by default, and its key.
fn server_certificate(name: &str, edit: fn(&mut rcgen::CertificateParams)) -> (String, String) {
    let mut params = rcgen::CertificateParams::new([name.into()]).unwrap();
    params.is_ca = rcgen::IsCa::Ca(rcgen::BasicConstraints::Unconstrained);
    edit(&mut params);
    let key = rcgen::KeyPair::generate().unwrap();
    (params.self_signed(&key).unwrap().pem(), key.serialize_pem())
}

#[test]
fn certificates_that_kubectl_takes_are_taken_and_no_others() {
    const CLIENT: &str = include_str!("../fixtures/version-1-client.pem");
    let hub = TestHub::bare();
    let original = documents(&hub.read("kubeconfig")).remove(0);
    hub.write("c.yaml", super::manifests::config_maps(1));
    let diff = |authority: &str, client: Option<&str>, name: Option<&str>| {
        let mut config = original.clone();
        let cluster = &mut config["clusters"][0]["cluster"];
        cluster["certificate-authority-data"] = BASE64_STANDARD.encode(authority).into();
        cluster["tls-server-name"] = json!(name);
        if let Some(client) = client.map(|pem| BASE64_STANDARD.encode(pem)) {
            config["users"][0]["user"] =
                json!({"client-certificate-data": client, "client-key-data": client});
        }
        hub.write("other", config.to_string());
        hub.run("diff --additional-system-manifests c.yaml --kubeconfig other")
    };
    let (authority, leaf) = (hub.read("plane/ca.crt"), hub.read("plane/server.crt"));
    diff(&leaf, None, None).exits(1);
    diff(&leaf, None, Some("other.example.com"))
        .exits(3)
        .says("not valid for name");
    diff(CERTIFICATE, None, None)
        .exits(3)
        .says("UnknownIssuer")
        .says("`certificate-authority`");

    let mut flags = Vec::new();
    let mut serve = |name: &str, edit| {
        let (certificate, key) = server_certificate(name, edit);
        hub.write(name, format!("{certificate}{key}"));
        flags.push(format!(
            "--tls-sni-cert-key={0},{0}",
            hub.path(name).display()
        ));
        certificate
    };
    let sound = serve("sound.test", |_| {});
    let expired = serve("expired.test", |it| {
        it.not_after = rcgen::date_time_ymd(2001, 1, 1)
    });
    let for_clients = serve("client.test", |it| {
        it.extended_key_usages = vec![rcgen::ExtendedKeyUsagePurpose::ClientAuth]
    });
    let client_certificate = &CLIENT[..CLIENT.find("-----BEGIN PRIVATE").unwrap()];
    hub.write("plane/ca.crt", format!("{authority}{client_certificate}"));
    hub.restart_with(flags);
    diff(&sound, None, Some("sound.test")).exits(1);
    diff(&authority, Some(CLIENT), None).exits(1);
    diff(&expired, None, Some("expired.test"))
        .exits(3)
        .says("Expired");
    diff(&for_clients, None, Some("client.test"))
        .exits(3)
        .says("InvalidPurpose");
}
