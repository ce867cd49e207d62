apiVersion: v1
kind: Secret
metadata: {name: aws-cloud-credentials, namespace: openshift-machine-api}
stringData:
  credentials: |
    [default]
    role_arn = arn:aws:iam::111122223333:role/east-machine-api
    web_identity_token_file = /var/run/secrets/openshift/serviceaccount/token
