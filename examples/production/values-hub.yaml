# A fleet with every production key. docs/production.md explains each.
# Its accounts, addresses, digests and certificate are made up.
fleetName: shop

clusterDefaults:
  baseDomain: example.com
  openshiftVersion: 4.20.1

managedClusterGroups:
  cloud:
    credentials: aws-prod
    clusterDefaults:
      protected: true
      platform: {aws: {region: us-east-1}}
    clusterDeployments:
      # Short-lived credentials, a private link to the hub, and three kinds of worker.
      east:
        platform:
          aws:
            privateLink: {enabled: true}
            credentialsAssumeRole: {roleARN: "arn:aws:iam::111122223333:role/hive"}
        installManifests: [east/manifests, chrony.yaml]
        serviceAccountSigningKey: {name: east-key}
        workers:
          autoscaling: {min: 3, max: 9}
          platform: {aws: {zones: [us-east-1a, us-east-1b, us-east-1c]}}
        machinePools:
          infra:
            replicas: 3
            labels: {node-role.kubernetes.io/infra: ""}
            platform: {aws: {type: r6i.xlarge, rootVolume: {size: 200}, additionalSecurityGroupIDs: [sg-0a1b2c3d]}}
          gpu:
            autoscaling: {min: 0, max: 4}
            labels: {gpu: "true"}
            taints: [{key: gpu, effect: NoSchedule}]
            platform: {aws: {type: g5.xlarge, zones: [us-east-1a], spotMarketOptions: {}}}
      staging:
        protected: false
        hibernateAfter: 8h
        patches:
          KlusterletAddonConfig: {spec: {searchCollector: {enabled: false}}}
      dallas:
        credentials: ibm-prod
        platform: {ibmcloud: {region: us-south}}
        installManifests: [dallas/manifests]
    clusterPools:
      ci:
        protected: false
        size: 1
        claimLifetime: 4h

  # These reach no registry but their own.
  datacenter:
    clusterDefaults:
      releaseImage: mirror.example.com/ocp/release@sha256:0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef
      imageDigestSources:
      - {source: quay.io/openshift-release-dev/ocp-release, mirrors: [mirror.example.com/ocp/release]}
      - {source: quay.io/openshift-release-dev/ocp-v4.0-art-dev, mirrors: [mirror.example.com/ocp/content]}
      additionalTrustBundle: |
        -----BEGIN CERTIFICATE-----
        MIIBfzCCASWgAwIBAgIUK2Faw7+GojDlXgxpjG+Pwv7YykwwCgYIKoZIzj0EAwIw
        FTETMBEGA1UEAwwKZXhhbXBsZS1jYTAeFw0yNzAxMDIxNzQxMTJaFw0zNjEyMzAx
        NzQxMTJaMBUxEzARBgNVBAMMCmV4YW1wbGUtY2EwWTATBgcqhkjOPQIBBggqhkjO
        PQMBBwNCAAT0evsBQyUkkD7SqQ1Ss9c5YgoHlJsrZZKQac8DsdPYXwleJDMXgjr9
        Ai8nHEQFNaS4c0pRzqVomJskNYhZa9xQo1MwUTAdBgNVHQ4EFgQU/OxHgTPujmIX
        p12utuSuTCG6ODYwHwYDVR0jBBgwFoAU/OxHgTPujmIXp12utuSuTCG6ODYwDwYD
        VR0TAQH/BAUwAwEB/zAKBggqhkjOPQQDAgNIADBFAiBi9u/+XgSEvwOErEX1oawv
        d2gZGjGiDdJrkB8VWjJ/sAIhAMxPdLsWkKyX2bImAOeECZY5yngCQNJFuh/Nw7ON
        tk3u
        -----END CERTIFICATE-----
    clusterDeployments:
      stack:
        credentials: openstack-lab
        platform:
          openstack: {cloud: lab, externalNetwork: public, apiFloatingIP: 203.0.113.10, ingressFloatingIP: 203.0.113.11}
        machinePools:
          storage: {replicas: 3, platform: {openstack: {type: m1.2xlarge, rootVolume: {size: 500, type: ssd}}}}
      prism:
        credentials: nutanix-lab
        installManifests: [prism/manifests]
        platform:
          nutanix:
            prismCentral: {endpoint: {address: central.example.com, port: 9440}}
            prismElements: [{uuid: 00000000-0000-4000-8000-000000000001, endpoint: {address: element.example.com, port: 9440}}]
            subnetUUIDs: [00000000-0000-4000-8000-000000000002]
            apiVIPs: [10.0.0.10]
            ingressVIPs: [10.0.0.11]
    hostedClusters:
      tenant:
        credentials: openstack-lab        # a hosted cluster takes only its pull secret
        platform: {kubevirt: {}}
        installManifests: [chrony.yaml]
        workers: {autoscaling: {min: 2, max: 6}}
        machinePools:
          large: {replicas: 1, platform: {kubevirt: {compute: {cores: 8, memory: 32Gi}}}}

  stores:
    credentials: aws-prod                 # as does a cluster on bare metal
    clusterDeployments:
      store-17:
        networking: {machineNetwork: [{cidr: 192.168.17.0/24}]}
        installManifests: [chrony.yaml]
        platform:
          baremetal:
            hosts:
            - name: node-0
              role: master
              bootMACAddress: "52:54:00:00:17:00"
              bmc: {address: "redfish-virtualmedia://bmc-17.example.com/redfish/v1/Systems/1", credentials: bmc}
              rootDeviceHints: {deviceName: /dev/nvme0n1}
              networkConfig:
                interfaces:
                - {name: eno1, type: ethernet, state: up, ipv4: {enabled: true, address: [{ip: 192.168.17.10, prefix-length: 24}]}}
                dns-resolver: {config: {server: [192.168.17.1]}}
                routes: {config: [{destination: 0.0.0.0/0, next-hop-address: 192.168.17.1, next-hop-interface: eno1}]}
      depot:
        networking: {machineNetwork: [{cidr: 192.168.40.0/24}]}
        platform:
          baremetal:
            apiVIPs: [192.168.40.5]
            ingressVIPs: [192.168.40.6]
            hosts:
            - {name: node-0, role: master, bootMACAddress: "52:54:00:00:40:00", bmc: {address: "redfish-virtualmedia://depot-bmc-0.example.com/redfish/v1/Systems/1", credentials: bmc}}
            - {name: node-1, role: master, bootMACAddress: "52:54:00:00:40:01", bmc: {address: "redfish-virtualmedia://depot-bmc-1.example.com/redfish/v1/Systems/1", credentials: bmc}}
            - {name: node-2, role: master, bootMACAddress: "52:54:00:00:40:02", bmc: {address: "redfish-virtualmedia://depot-bmc-2.example.com/redfish/v1/Systems/1", credentials: bmc}}
