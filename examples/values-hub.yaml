# Two clusters in one group. Upgrades try `east` first, since it carries the canary label.
clusterGroup:
  name: hub
  managedClusterGroups:
    prod:
      acmlabels:
      - name: tier
        value: gold
      decisionStrategy:
        groupStrategy:
          decisionGroups:
          - groupName: canary
            groupClusterSelector:
              labelSelector:
                matchLabels: {canary: "true"}
      clusterDeployments:
        east:
          clusterName: east
          # Installed from the image set in system-manifests/.
          openshiftVersion: 4.20.7
          baseDomain: example.com
          labels: {canary: "true"}
          platform:
            aws: {region: us-east-1}
        west:
          clusterName: west
          openshiftVersion: 4.20.7
          baseDomain: example.com
          platform:
            aws: {region: us-west-2}
          workers:
            count: 2
            platform:
              aws: {type: m5.2xlarge}
