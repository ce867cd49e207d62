# Generated from src/api/templates.rs.
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: clustertemplates.acm-provision.io
spec:
  group: acm-provision.io
  names:
    kind: ClusterTemplate
    plural: clustertemplates
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: ".spec.provider"
      name: provider
      type: string
    - jsonPath: ".spec.topology"
      name: topology
      type: string
    - jsonPath: ".spec.version"
      name: version
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        properties:
          spec:
            description: "A starting point for clusters of one provider, topology and version."
            properties:
              defaults:
                description: "What an entry of the values file gets where it is silent."
                type: object
                x-kubernetes-preserve-unknown-fields: true
              provider:
                description: "The platform, as the values file names it."
                type: string
              topology:
                description: "`standalone` for a Hive cluster, `hosted` for a HyperShift one."
                enum:
                - standalone
                - hosted
                type: string
              version:
                description: "\"4.20\" for the newest 4.20.z on offer, or an exact version."
                pattern: "^[0-9]+\\.[0-9]+(\\.[0-9]+(-[0-9A-Za-z.-]+)?)?$"
                type: string
            required:
            - provider
            - topology
            - version
            title: TemplateSpec
            type: object
            x-kubernetes-validations:
            - message: "the spec is immutable: give the new one a new name"
              rule: "self == oldSelf"
        required:
        - spec
        type: object
    served: true
    storage: true
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: clustertemplatechains.acm-provision.io
spec:
  group: acm-provision.io
  names:
    kind: ClusterTemplateChain
    plural: clustertemplatechains
  scope: Namespaced
  versions:
  - additionalPrinterColumns: []
    name: v1alpha1
    schema:
      openAPIV3Schema:
        properties:
          spec:
            description: "Templates, and the upgrades allowed between them."
            properties:
              supportedTemplates:
                items:
                  properties:
                    availableUpgrades:
                      description: "Templates of this chain that a cluster may move to in one step."
                      items:
                        properties:
                          name:
                            type: string
                        required:
                        - name
                        type: object
                      type: array
                    name:
                      type: string
                  required:
                  - name
                  type: object
                type: array
            required:
            - supportedTemplates
            title: ChainSpec
            type: object
            x-kubernetes-validations:
            - message: "the spec is immutable: give the new one a new name"
              rule: "self == oldSelf"
        required:
        - spec
        type: object
    served: true
    storage: true
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: templatemanagements.acm-provision.io
spec:
  group: acm-provision.io
  names:
    kind: TemplateManagement
    plural: templatemanagements
  scope: Cluster
  versions:
  - additionalPrinterColumns: []
    name: v1alpha1
    schema:
      openAPIV3Schema:
        properties:
          spec:
            description: "Which namespaces get which chains and credentials of the system namespace."
            properties:
              accessRules:
                items:
                  properties:
                    clusterTemplateChains:
                      default: []
                      items:
                        type: string
                      type: array
                    credentials:
                      default: []
                      description: "Names of ACM credential Secrets."
                      items:
                        type: string
                      type: array
                    targetNamespaces:
                      description: "Exactly one way to name the namespaces."
                      properties:
                        list:
                          default: []
                          description: "Namespaces by name. Missing ones are created."
                          items:
                            type: string
                          type: array
                        selector:
                          default: {}
                          properties:
                            matchExpressions:
                              items:
                                properties:
                                  key:
                                    type: string
                                  operator:
                                    enum:
                                    - In
                                    - NotIn
                                    - Exists
                                    - DoesNotExist
                                    type: string
                                  values:
                                    items:
                                      type: string
                                    type: array
                                required:
                                - key
                                - operator
                                type: object
                              type: array
                            matchLabels:
                              additionalProperties:
                                type: string
                              type: object
                          type: object
                        stringSelector:
                          default: ""
                          description: "A selector in the syntax of `kubectl -l`."
                          type: string
                      type: object
                  type: object
                type: array
            title: ManagementSpec
            type: object
        required:
        - spec
        type: object
        x-kubernetes-validations:
        - message: "the name must be default"
          rule: "self.metadata.name == 'default'"
    served: true
    storage: true
