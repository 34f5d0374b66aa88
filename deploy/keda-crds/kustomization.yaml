# Generated from libs/keda by `npm run generate`. Do not edit.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - scaledobjects.yaml
  - scaledjobs.yaml
  - triggerauthentications.yaml
  - clustertriggerauthentications.yaml
