# With no namespace of its own, it lands in the system namespace.
apiVersion: v1
kind: ConfigMap
metadata:
  name: site
data:
  owner: platform-team
