# A release that only the site's own registry has. The clusters in values-hub.yaml install from it.
apiVersion: hive.openshift.io/v1
kind: ClusterImageSet
metadata:
  name: hotfix-4.21
spec:
  releaseImage: registry.example.com/ocp/release:4.21.0-hotfix.1-multi
