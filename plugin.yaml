# The Tanzu plugin. `info` prints this, with the version and the architecture of the binary.
name: acm-provision
description: Bootstrap a Red Hat ACM hub, then provision, group and upgrade OpenShift clusters
target: global
group: Run
completionType: 0
commandMap:
- srcPath: management-cluster
  dstPath: management-cluster
  description: Create a Red Hat ACM hub; other verbs go to VMware's plugin
  aliases: [mc, management-clusters]
