# This folder stands for the one that `ccoctl nutanix create-shared-secrets` makes. Keep the real one out of git.
apiVersion: v1
kind: Secret
metadata: {name: nutanix-credentials, namespace: openshift-machine-api}
stringData: {credentials: not-a-real-login}
