# This folder stands for the one that `ccoctl aws create-all` makes, which has a Secret for each operator.
apiVersion: config.openshift.io/v1
kind: Authentication
metadata: {name: cluster}
spec: {serviceAccountIssuer: "https://east-oidc.example.com"}
