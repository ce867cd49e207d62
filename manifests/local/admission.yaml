# What the webhooks of Hive, OCM, SiteConfig and ACM refuse. The contract suite holds both to the same requests.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: acm-provision-local-platform
spec:
  matchConstraints:
    resourceRules:
    - apiGroups: [hive.openshift.io]
      apiVersions: ["*"]
      resources: [clusterdeployments, clusterpools]
      operations: [CREATE]
  validations:
  - message: the name has more than 63 characters
    expression: >-
      object.metadata.name.size() <= 63
  - message: there must be exactly one platform
    expression: >-
      object.?spec.?platform.orValue({}).size() == 1
  - message: the platform needs its credentials and its region
    expression: >-
      object.?spec.?platform.orValue({}).all(cloud, !(cloud in ['aws', 'azure', 'gcp']) ||
      object.spec.platform[cloud].?region.orValue('') != '' &&
      (object.spec.platform[cloud].?credentialsSecretRef.?name.orValue('') != '' ||
      has(object.spec.platform[cloud].credentialsAssumeRole)))
  - message: it cannot have both a Secret and a role to assume
    expression: >-
      !object.?spec.?platform.?aws.?credentialsAssumeRole.hasValue() ||
      object.spec.platform.aws.?credentialsSecretRef.?name.orValue('') == ''
  - message: a cluster on IBM Cloud needs manifests
    expression: >-
      object.kind != 'ClusterDeployment' || !object.?spec.?platform.?ibmcloud.hasValue() || object.spec.?installed.orValue(false) ||
      object.spec.?provisioning.?manifestsSecretRef.hasValue() || object.spec.?provisioning.?manifestsConfigMapRef.hasValue()
  - message: a cluster that is not installed needs an install-config
    expression: >-
      object.kind != 'ClusterDeployment' || object.?spec.?installed.orValue(false) || object.?spec.?clusterInstallRef.hasValue() ||
      object.?spec.?provisioning.?installConfigSecretRef.?name.orValue('') != ''
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: acm-provision-local-deployment
spec:
  matchConstraints:
    resourceRules:
    - apiGroups: [hive.openshift.io]
      apiVersions: ["*"]
      resources: [clusterdeployments]
      operations: [UPDATE]
  variables:
  - name: mutable
    expression: >-
      ['powerState', 'hibernateAfter', 'preserveOnDelete', 'installAttemptsLimit', 'ingress', 'certificateBundles',
      'controlPlaneConfig', 'installed', 'clusterMetadata', 'clusterPoolRef', 'platform']
  - name: platforms
    expression: >-
      [object, oldObject].map(it, it.spec.?platform.orValue({}))
  validations:
  - message: its platform cannot change
    expression: >-
      variables.platforms[0].size() == variables.platforms[1].size() &&
      variables.platforms[0].all(cloud, cloud in variables.platforms[1] && variables.platforms.all(side, side[cloud].all(key,
      key == 'discardLocalSsdOnHibernate' || variables.platforms.all(other, key in other[cloud] &&
      (key == 'privateLink' ? other[cloud][key].enabled == side[cloud][key].enabled : other[cloud][key] == side[cloud][key])))))
  - message: this part of the spec cannot change
    expression: >-
      object.spec.all(key, key in variables.mutable || oldObject.spec[?key] == object.spec[?key]) &&
      oldObject.spec.all(key, key in variables.mutable || key in object.spec)
  - message: an installed cluster stays installed
    expression: >-
      object.spec.?installed.orValue(false) || !oldObject.spec.?installed.orValue(false)
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: acm-provision-local-protection
spec:
  matchConstraints:
    resourceRules:
    - apiGroups: [hive.openshift.io]
      apiVersions: ["*"]
      resources: [clusterdeployments]
      operations: [DELETE]
  validations:
  - message: it is protected against deletion
    expression: >-
      !(oldObject.metadata.?annotations[?'hive.openshift.io/protected-delete'].orValue('') in ['true', 'True', 'TRUE', 't', 'T', '1'])
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: acm-provision-local-machine-pool
spec:
  matchConstraints:
    resourceRules:
    - apiGroups: [hive.openshift.io]
      apiVersions: ["*"]
      resources: [machinepools]
      operations: [CREATE, UPDATE]
  validations:
  - message: its name must be that of its cluster, a dash, and spec.name
    expression: >-
      object.metadata.name == object.spec.clusterDeploymentRef.name + '-' + object.spec.name
  - message: spec.name cannot be master or w
    expression: >-
      !(object.spec.name in ['master', 'w'])
  - message: it cannot have both replicas and autoscaling
    expression: >-
      !has(object.spec.replicas) || !has(object.spec.autoscaling)
  - message: its platform cannot change
    expression: >-
      oldObject == null || object.spec.?platform == oldObject.spec.?platform ||
      object.metadata.?annotations[?'hive.openshift.io/override-machinepool-platform'].orValue('') == 'true'
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: acm-provision-local-instance
spec:
  matchConstraints:
    resourceRules:
    - apiGroups: [siteconfig.open-cluster-management.io]
      apiVersions: ["*"]
      resources: [clusterinstances]
      operations: [UPDATE]
  variables:
  - name: mutable
    expression: >-
      oldObject.?status.?conditions.orValue([]).exists(it, it.type == 'Provisioned' && it.reason == 'Completed') ?
      ['extraAnnotations', 'extraLabels', 'suppressedManifests', 'pruneManifests', 'clusterImageSetNameRef', 'holdInstallation', 'nodes'] : ['']
  validations:
  - message: this part of the spec cannot change, and none can during the install
    expression: >-
      object.spec.all(key, key in variables.mutable || oldObject.spec[?key] == object.spec[?key]) &&
      oldObject.spec.all(key, key in variables.mutable || key in object.spec)
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: acm-provision-local-image-set
spec:
  matchConstraints:
    resourceRules:
    - apiGroups: [hive.openshift.io]
      apiVersions: ["*"]
      resources: [clusterimagesets]
      operations: [CREATE, UPDATE]
  validations:
  - message: it needs a release image
    expression: >-
      object.?spec.?releaseImage.orValue('') != ''
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: acm-provision-local-set
spec:
  matchConstraints:
    resourceRules:
    - apiGroups: [cluster.open-cluster-management.io]
      apiVersions: ["*"]
      resources: [managedclustersets]
      operations: [CREATE, UPDATE]
  validations:
  - message: only the set global selects by labels
    expression: >-
      (object.?spec.?clusterSelector.?selectorType.orValue('') == 'LabelSelector') == (object.metadata.name == 'global')
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: acm-provision-local-binding
spec:
  matchConstraints:
    resourceRules:
    - apiGroups: [cluster.open-cluster-management.io]
      apiVersions: ["*"]
      resources: [managedclustersetbindings]
      operations: [CREATE]
  validations:
  - message: it must have the name of its set
    expression: >-
      object.metadata.name == object.spec.clusterSet
  - message: you may not bind this set
    expression: >-
      authorizer.group('cluster.open-cluster-management.io').resource('managedclustersets')
      .subresource('bind').name(object.spec.clusterSet).check('create').allowed()
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: acm-provision-local-membership
spec:
  matchConstraints:
    resourceRules:
    - apiGroups: [hive.openshift.io]
      apiVersions: ["*"]
      resources: [clusterdeployments, clusterpools]
      operations: [CREATE, UPDATE]
    - apiGroups: [cluster.open-cluster-management.io]
      apiVersions: ["*"]
      resources: [managedclusters]
      operations: [CREATE, UPDATE]
  variables:
  - name: after
    expression: >-
      object.metadata.?labels[?'cluster.open-cluster-management.io/clusterset'].orValue('')
  - name: before
    expression: >-
      oldObject == null ? variables.after : oldObject.metadata.?labels[?'cluster.open-cluster-management.io/clusterset'].orValue('')
  - name: moves
    expression: >-
      variables.before != variables.after
  validations:
  - message: you may not add to this set, or take from it
    expression: >-
      oldObject != null && !variables.moves || object.?spec.?clusterPoolRef.hasValue() && oldObject == null ||
      [variables.before, variables.after].all(name,
      authorizer.group('cluster.open-cluster-management.io').resource('managedclustersets')
      .subresource('join').name(name).check('create').allowed())
  - message: a pool cannot change its set
    expression: >-
      !variables.moves || object.kind != 'ClusterPool'
  - message: a claimed cluster cannot change its set
    expression: >-
      !variables.moves || variables.before == '' ||
      !oldObject.metadata.?annotations[?'cluster.open-cluster-management.io/provisioner'].orValue('').contains('ClusterClaim')
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: acm-provision-local-acceptance
spec:
  matchConstraints:
    resourceRules:
    - apiGroups: [cluster.open-cluster-management.io]
      apiVersions: ["*"]
      resources: [managedclusters]
      operations: [CREATE, UPDATE]
  validations:
  - message: you may not accept a cluster
    expression: >-
      !object.?spec.?hubAcceptsClient.orValue(false) || oldObject != null && oldObject.?spec.?hubAcceptsClient.orValue(false) ||
      authorizer.group('register.open-cluster-management.io').resource('managedclusters')
      .subresource('accept').name(object.metadata.name).check('update').allowed()
---
# It calls nothing. By this name, clients know a hub on which ACM guards the sets.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: ocm-validating-webhook
