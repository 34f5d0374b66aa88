# Has cert-manager issue the certificates. The Job and the CronJob remain only to copy the CA to the ConfigMap
# tideline-ca, which cert-manager cannot write.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - certificates.yaml
patches:
  - target: { kind: Secret, labelSelector: app.kubernetes.io/component=certificates }
    patch: |
      { $patch: delete, apiVersion: v1, kind: Secret, metadata: { name: any } }
  - target: { kind: Role, name: tideline-certificates }
    patch: |
      - op: replace
        path: /rules/0
        value: { apiGroups: [''], resources: [secrets], resourceNames: [tideline-observer-tls], verbs: [get] }
  - target: { kind: Job, name: tideline-certificates }
    patch: |
      - { op: add, path: /spec/template/spec/containers/0/args/-, value: --publish-ca-of=tideline-observer-tls }
  - target: { kind: CronJob, name: tideline-certificates }
    patch: |
      - op: add
        path: /spec/jobTemplate/spec/template/spec/containers/0/args/-
        value: --publish-ca-of=tideline-observer-tls
