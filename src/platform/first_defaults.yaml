# The defaults of every cluster and pool that records none. Never edit this: change a default in its cloud's file.
aws:
  standalone:
    <<: &standalone
      controlPlaneReplicas: 3
      workerReplicas: 3
      installAttempts: 1
      networking:
        networkType: OVNKubernetes
        machineNetwork: [{cidr: 10.0.0.0/16}]
        clusterNetwork: [{cidr: 10.128.0.0/14, hostPrefix: 23}]
        serviceNetwork: [172.30.0.0/16]
    machine: {type: m5.xlarge}
    disk: {size: 120, type: gp3}
  hosted:
    <<: &hosted
      controlPlaneReplicas: 3
      workerReplicas: 3
      networking: &networking
        networkType: OVNKubernetes
        clusterNetwork: [{cidr: 10.132.0.0/14}]
        serviceNetwork: [172.31.0.0/16]
    networking: {<<: *networking, machineNetwork: [{cidr: 10.0.0.0/16}]}
    machine: {instanceType: m5.xlarge, rootVolume: {size: 120, type: gp3}}
azure:
  standalone: {<<: *standalone, machine: {type: Standard_D8s_v3}, disk: {size: 128}}
  hosted: {<<: *hosted, machine: {vmSize: Standard_D8s_v3, osDisk: {}, image: {type: AzureMarketplace}}}
gcp:
  standalone: {<<: *standalone, machine: {type: n2-standard-4}}
vsphere:
  standalone: {<<: *standalone, machine: {cpus: 4, coresPerSocket: 2, memoryMB: 16384, osDisk: {diskSizeGB: 120}}}
kubevirt:
  hosted: {<<: *hosted, machine: {}}
agent:
  hosted: {<<: *hosted, machine: {}}
