# What ACM adds to the roles `admin` and `view`, which a set's users get in its members' namespaces.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: acm-provision-local:admin
  labels: {rbac.authorization.k8s.io/aggregate-to-admin: "true"}
rules:
- apiGroups:
  - hive.openshift.io
  - cluster.open-cluster-management.io
  - addon.open-cluster-management.io
  - internal.open-cluster-management.io
  resources:
  - clusterdeployments
  - clusterpools
  - clusterclaims
  - machinepools
  - clustercurators
  - placements
  - placementdecisions
  - managedclustersetbindings
  - managedclusteraddons
  - managedclusterinfos
  verbs: [get, list, watch, create, update, patch, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: acm-provision-local:view
  labels: {rbac.authorization.k8s.io/aggregate-to-view: "true"}
rules:
- apiGroups:
  - hive.openshift.io
  - cluster.open-cluster-management.io
  - addon.open-cluster-management.io
  - internal.open-cluster-management.io
  resources:
  - clusterdeployments
  - clusterpools
  - clusterclaims
  - machinepools
  - clustercurators
  - placements
  - placementdecisions
  - managedclustersetbindings
  - managedclusteraddons
  - managedclusterinfos
  verbs: [get, list]
