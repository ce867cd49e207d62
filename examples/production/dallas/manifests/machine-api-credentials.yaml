# This folder stands for the one that `ccoctl ibmcloud create-service-id` makes. Keep the real one out of git.
apiVersion: v1
kind: Secret
metadata: {name: ibmcloud-credentials, namespace: openshift-machine-api}
stringData: {ibmcloud_api_key: not-a-real-key}
