# A release in the site's own registry. The clusters in values-hub.yaml install from it.
apiVersion: hive.openshift.io/v1
kind: ClusterImageSet
metadata:
  name: mirror-4.20.7
spec:
  releaseImage: registry.example.com/ocp/release:4.20.7-multi
