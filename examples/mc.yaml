# A Tanzu cluster configuration for a management cluster on this machine.
CLUSTER_NAME: mgmt
CLUSTER_PLAN: dev
INFRASTRUCTURE_PROVIDER: docker
