# One pod that runs all three services, for small clusters. It keeps the observer's names, so that clients find it.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../default
patches:
  - path: run.yaml
  - target: { kind: (Deployment|Service|ServiceAccount|PodDisruptionBudget), name: tideline-(decider|actuator) }
    patch: |
      { $patch: delete, apiVersion: v1, kind: Any, metadata: { name: any } }
  - target: { kind: '(Cluster)?RoleBinding', labelSelector: app.kubernetes.io/component=actuator }
    patch: |
      - { op: replace, path: /subjects/0/name, value: tideline-observer }
