use base64::{Engine, prelude::BASE64_STANDARD};
use proptest::prelude::*;
use serde_json::json;

use super::*;

fn knowing(texts: &[&str]) -> Redactor {
    let mut redactor = Redactor::default();
    for text in texts {
        redactor.learn(&json!({"data": {"key": BASE64_STANDARD.encode(text)}}));
    }
    redactor
}

#[test]
fn what_has_the_shape_of_a_credential_is_hidden() {
    for text in [
        "via http://bob:«p@s/s»@proxy:3128 and https://«t0ken»@git.example.com/a",
        "http://a:«one»@h,https://b:«two»@h",
        "proxyconnect bob:«pw»@proxy.example.com:3128 refused",
        "client_secret=«Q~8x.y» and VSPHERE_PASSWORD=«hunter»; aws_secret_access_key = «a/b+c»",
        r#"{"auths":{"quay.io":{"auth":"«dTpw»","email":"a@b.c"}}}"#,
        r#"msg="user: \"kubeadmin\", and password: \"«ab-CD ef»\"""#,
        r#"{"clientSecret": "«a\"b»", "tenantId": "t"}"#,
        r#"platform.vsphere.password: Invalid value: "«hunter»": too short"#,
        "token: «sha256~Abc», Authorization: Bearer «ey.J1», sent Bearer «abcDEF12»",
        "key «-----BEGIN RSA PRIVATE KEY-----\\nMIIE\\n-----END RSA PRIVATE KEY-----» is bad",
        "cut «-----BEGIN PRIVATE KEY-----\nMIIE»",
    ] {
        let pieces: Vec<_> = text.split(['«', '»']).collect();
        let around: Vec<_> = pieces.iter().step_by(2).copied().collect();
        assert_eq!(foreign(&pieces.concat()), around.join(HIDDEN));
    }
}

#[test]
fn a_diagnosis_stays_whole() {
    for text in [
        r#"User "oidc:bob@example.com" cannot get resource "secrets""#,
        "docker://quay.io/ocp/release:4.20@sha256:0a and release:4.20@sha256:0a",
        "https://hub:6443/users/bob@example.com",
        r#"cannot load pull secret: secrets "a" not found; secret=east/east-creds"#,
        "failed to refresh token: AADSTS7000215: Invalid client secret provided",
        "cannot fetch token: 401 Unauthorized",
        "platform.vsphere.password: Required value",
        "PULL_SECRET_FILE=/home/me/pull.json",
    ] {
        assert_eq!(foreign(text), text);
    }
}

#[test]
fn an_address_loses_its_login() {
    let addresses = ["https://bob:p/w@h:1/x", "bob:pw@h", "https://h:1/a@b"];
    assert_eq!(
        addresses.map(without_login),
        ["https://h:1/x", "h", "https://h:1/a@b"]
    );
}

#[test]
fn every_leaf_of_a_login_is_hidden() {
    let auth = BASE64_STANDARD.encode("robot:registry-pw");
    let redactor = knowing(&[
        &json!({"auths": {"quay.io": {"auth": auth}}}).to_string(),
        r#"{"type": "service_account", "private_key": "-----BEGIN PRIVATE KEY-----\nLINEONE1\nLINETWO2\n-----END PRIVATE KEY-----\n"}"#,
        "clouds:\n  lab:\n    auth: {application_credential_id: 'a b&c'}\n",
        "[default]\naws_access_key_id = AKIAEXAMPLE\n",
    ]);
    let log = format!("quay.io service_account {auth} registry-pw LINETWO2 a%20b%26c xAKIAEXAMPLE");
    assert_eq!(
        redactor.redact(&log),
        "quay.io service_account *** *** *** *** x***"
    );
}

#[test]
fn of_an_install_config_only_the_credentials_are_hidden() {
    let redactor = knowing(&[
        "apiVersion: v1\nbaseDomain: example.com\nproxy: {httpProxy: 'http://bob:p%40ss@proxy'}\n\
         platform: {vsphere: {vcenters: [{password: red}]}}\n",
    ]);
    assert_eq!(
        redactor.redact("example.com required p@ss, not red"),
        "example.com required ***, not ***"
    );
}

proptest! {
    #![proptest_config(crate::seeded(2000))]

    #[test]
    fn a_password_in_a_url_is_hidden_whatever_surrounds_it(
        noise in "(password|token|Bearer |://|-----BEGIN|PRIVATE KEY-----|[:=@/\\\\\"' é\u{2003}\n]){0,12}"
    ) {
        let text = format!("{noise} http://bob:zz9@proxy {noise}");
        prop_assert!(!knowing(&[&noise]).redact(&text).contains("zz9"));
    }
}
