# Each default template upgrades to the next minor. A later release's `bootstrap` replaces this chain.
apiVersion: acm-provision.io/v1alpha1
kind: ClusterTemplateChain
metadata:
  name: default
spec:
  supportedTemplates:
  - name: aws-standalone-cp-4-19
    availableUpgrades: [{name: aws-standalone-cp-4-20}]
  - name: aws-standalone-cp-4-20
    availableUpgrades: [{name: aws-standalone-cp-4-21}]
  - name: aws-standalone-cp-4-21
  - name: azure-standalone-cp-4-19
    availableUpgrades: [{name: azure-standalone-cp-4-20}]
  - name: azure-standalone-cp-4-20
    availableUpgrades: [{name: azure-standalone-cp-4-21}]
  - name: azure-standalone-cp-4-21
  - name: gcp-standalone-cp-4-19
    availableUpgrades: [{name: gcp-standalone-cp-4-20}]
  - name: gcp-standalone-cp-4-20
    availableUpgrades: [{name: gcp-standalone-cp-4-21}]
  - name: gcp-standalone-cp-4-21
  - name: vsphere-standalone-cp-4-19
    availableUpgrades: [{name: vsphere-standalone-cp-4-20}]
  - name: vsphere-standalone-cp-4-20
    availableUpgrades: [{name: vsphere-standalone-cp-4-21}]
  - name: vsphere-standalone-cp-4-21
  - name: aws-hosted-cp-4-19
    availableUpgrades: [{name: aws-hosted-cp-4-20}]
  - name: aws-hosted-cp-4-20
    availableUpgrades: [{name: aws-hosted-cp-4-21}]
  - name: aws-hosted-cp-4-21
  - name: azure-hosted-cp-4-19
    availableUpgrades: [{name: azure-hosted-cp-4-20}]
  - name: azure-hosted-cp-4-20
    availableUpgrades: [{name: azure-hosted-cp-4-21}]
  - name: azure-hosted-cp-4-21
  - name: kubevirt-hosted-cp-4-19
    availableUpgrades: [{name: kubevirt-hosted-cp-4-20}]
  - name: kubevirt-hosted-cp-4-20
    availableUpgrades: [{name: kubevirt-hosted-cp-4-21}]
  - name: kubevirt-hosted-cp-4-21
  - name: agent-hosted-cp-4-19
    availableUpgrades: [{name: agent-hosted-cp-4-20}]
  - name: agent-hosted-cp-4-20
    availableUpgrades: [{name: agent-hosted-cp-4-21}]
  - name: agent-hosted-cp-4-21
