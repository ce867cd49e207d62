# The default templates. They hold nothing that is particular to a site: no domain, region or ID.
---
apiVersion: acm-provision.io/v1alpha1
kind: ClusterTemplate
metadata: {name: aws-standalone-cp-4-19}
spec:
  provider: aws
  topology: standalone
  version: "4.19"
  defaults: {controlPlane: {replicas: 3}, workers: {replicas: 3}}
---
apiVersion: acm-provision.io/v1alpha1
kind: ClusterTemplate
metadata: {name: aws-standalone-cp-4-20}
spec:
  provider: aws
  topology: standalone
  version: "4.20"
  defaults: {controlPlane: {replicas: 3}, workers: {replicas: 3}}
---
apiVersion: acm-provision.io/v1alpha1
kind: ClusterTemplate
metadata: {name: aws-standalone-cp-4-21}
spec:
  provider: aws
  topology: standalone
  version: "4.21"
  defaults: {controlPlane: {replicas: 3}, workers: {replicas: 3}}
---
apiVersion: acm-provision.io/v1alpha1
kind: ClusterTemplate
metadata: {name: azure-standalone-cp-4-19}
spec:
  provider: azure
  topology: standalone
  version: "4.19"
  defaults: {controlPlane: {replicas: 3}, workers: {replicas: 3}}
---
apiVersion: acm-provision.io/v1alpha1
kind: ClusterTemplate
metadata: {name: azure-standalone-cp-4-20}
spec:
  provider: azure
  topology: standalone
  version: "4.20"
  defaults: {controlPlane: {replicas: 3}, workers: {replicas: 3}}
---
apiVersion: acm-provision.io/v1alpha1
kind: ClusterTemplate
metadata: {name: azure-standalone-cp-4-21}
spec:
  provider: azure
  topology: standalone
  version: "4.21"
  defaults: {controlPlane: {replicas: 3}, workers: {replicas: 3}}
---
apiVersion: acm-provision.io/v1alpha1
kind: ClusterTemplate
metadata: {name: gcp-standalone-cp-4-19}
spec:
  provider: gcp
  topology: standalone
  version: "4.19"
  defaults: {controlPlane: {replicas: 3}, workers: {replicas: 3}}
---
apiVersion: acm-provision.io/v1alpha1
kind: ClusterTemplate
metadata: {name: gcp-standalone-cp-4-20}
spec:
  provider: gcp
  topology: standalone
  version: "4.20"
  defaults: {controlPlane: {replicas: 3}, workers: {replicas: 3}}
---
apiVersion: acm-provision.io/v1alpha1
kind: ClusterTemplate
metadata: {name: gcp-standalone-cp-4-21}
spec:
  provider: gcp
  topology: standalone
  version: "4.21"
  defaults: {controlPlane: {replicas: 3}, workers: {replicas: 3}}
---
apiVersion: acm-provision.io/v1alpha1
kind: ClusterTemplate
metadata: {name: vsphere-standalone-cp-4-19}
spec:
  provider: vsphere
  topology: standalone
  version: "4.19"
  defaults: {controlPlane: {replicas: 3}, workers: {replicas: 3}}
---
apiVersion: acm-provision.io/v1alpha1
kind: ClusterTemplate
metadata: {name: vsphere-standalone-cp-4-20}
spec:
  provider: vsphere
  topology: standalone
  version: "4.20"
  defaults: {controlPlane: {replicas: 3}, workers: {replicas: 3}}
---
apiVersion: acm-provision.io/v1alpha1
kind: ClusterTemplate
metadata: {name: vsphere-standalone-cp-4-21}
spec:
  provider: vsphere
  topology: standalone
  version: "4.21"
  defaults: {controlPlane: {replicas: 3}, workers: {replicas: 3}}
---
apiVersion: acm-provision.io/v1alpha1
kind: ClusterTemplate
metadata: {name: aws-hosted-cp-4-19}
spec:
  provider: aws
  topology: hosted
  version: "4.19"
  defaults: {workers: {replicas: 3}}
---
apiVersion: acm-provision.io/v1alpha1
kind: ClusterTemplate
metadata: {name: aws-hosted-cp-4-20}
spec:
  provider: aws
  topology: hosted
  version: "4.20"
  defaults: {workers: {replicas: 3}}
---
apiVersion: acm-provision.io/v1alpha1
kind: ClusterTemplate
metadata: {name: aws-hosted-cp-4-21}
spec:
  provider: aws
  topology: hosted
  version: "4.21"
  defaults: {workers: {replicas: 3}}
---
apiVersion: acm-provision.io/v1alpha1
kind: ClusterTemplate
metadata: {name: azure-hosted-cp-4-19}
spec:
  provider: azure
  topology: hosted
  version: "4.19"
  defaults: {workers: {replicas: 3}}
---
apiVersion: acm-provision.io/v1alpha1
kind: ClusterTemplate
metadata: {name: azure-hosted-cp-4-20}
spec:
  provider: azure
  topology: hosted
  version: "4.20"
  defaults: {workers: {replicas: 3}}
---
apiVersion: acm-provision.io/v1alpha1
kind: ClusterTemplate
metadata: {name: azure-hosted-cp-4-21}
spec:
  provider: azure
  topology: hosted
  version: "4.21"
  defaults: {workers: {replicas: 3}}
---
apiVersion: acm-provision.io/v1alpha1
kind: ClusterTemplate
metadata: {name: kubevirt-hosted-cp-4-19}
spec:
  provider: kubevirt
  topology: hosted
  version: "4.19"
  defaults: {workers: {replicas: 3}}
---
apiVersion: acm-provision.io/v1alpha1
kind: ClusterTemplate
metadata: {name: kubevirt-hosted-cp-4-20}
spec:
  provider: kubevirt
  topology: hosted
  version: "4.20"
  defaults: {workers: {replicas: 3}}
---
apiVersion: acm-provision.io/v1alpha1
kind: ClusterTemplate
metadata: {name: kubevirt-hosted-cp-4-21}
spec:
  provider: kubevirt
  topology: hosted
  version: "4.21"
  defaults: {workers: {replicas: 3}}
---
apiVersion: acm-provision.io/v1alpha1
kind: ClusterTemplate
metadata: {name: agent-hosted-cp-4-19}
spec:
  provider: agent
  topology: hosted
  version: "4.19"
  defaults: {workers: {replicas: 3}}
---
apiVersion: acm-provision.io/v1alpha1
kind: ClusterTemplate
metadata: {name: agent-hosted-cp-4-20}
spec:
  provider: agent
  topology: hosted
  version: "4.20"
  defaults: {workers: {replicas: 3}}
---
apiVersion: acm-provision.io/v1alpha1
kind: ClusterTemplate
metadata: {name: agent-hosted-cp-4-21}
spec:
  provider: agent
  topology: hosted
  version: "4.21"
  defaults: {workers: {replicas: 3}}
