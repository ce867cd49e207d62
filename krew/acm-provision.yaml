# Written by `cargo run --example package`.
apiVersion: krew.googlecontainertools.github.com/v1alpha2
kind: Plugin
metadata:
  name: acm-provision
spec:
  caveats: |
    For tab completion, put one more executable on your PATH:
      kubectl acm-provision completion kubectl > ~/.local/bin/kubectl_complete-acm_provision
      chmod +x ~/.local/bin/kubectl_complete-acm_provision
  description: "Bootstrap a Red Hat ACM hub, then provision, group and upgrade OpenShift clusters"
  platforms:
  - bin: kubectl-acm_provision
    selector:
      matchLabels:
        arch: amd64
        os: linux
    sha256: "0d121568965241debe54fa25584dc2763c402c1a5ca44faad58cdda711d729d1"
    uri: acm-provision-v0.1.0-linux-amd64.tar.gz
  shortDescription: "Provision and upgrade OpenShift fleets on ACM"
  version: v0.1.0
