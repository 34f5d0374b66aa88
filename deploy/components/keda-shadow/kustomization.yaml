# Decides for KEDA's objects beside a running KEDA. It adds no right to write anything.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - target: { kind: Deployment, name: tideline-observer }
    patch: |
      - { op: add, path: /spec/template/spec/containers/0/env/-, value: { name: TIDELINE_KEDA, value: shadow } }
  - target: { kind: ClusterRole, name: tideline-observer }
    path: observer-rules.yaml
