# Created once. From then on the rules are the user's.
apiVersion: acm-provision.io/v1alpha1
kind: TemplateManagement
metadata:
  name: default
spec:
  accessRules:
  - targetNamespaces:
      list: [default]
    clusterTemplateChains: [default]
