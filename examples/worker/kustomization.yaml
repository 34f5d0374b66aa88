apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: worker-example
resources:
  - redis.yaml
  - workers.yaml
configMapGenerator:
  - name: handler
    files:
      - handler.mjs=handler.js
    options:
      disableNameSuffixHash: true
