# A Jaeger that keeps recent traces in memory, and every service sending to it over OTLP.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - jaeger.yaml
configMapGenerator:
  - name: tideline-jaeger
    namespace: tideline-system
    files: [config.yaml]
    options:
      labels:
        { app.kubernetes.io/name: tideline, app.kubernetes.io/part-of: tideline, app.kubernetes.io/component: jaeger }
patches:
  - target: { kind: Deployment, name: tideline-(observer|decider|actuator) }
    patch: |
      - op: add
        path: /spec/template/spec/containers/0/env/-
        value: { name: OTEL_EXPORTER_OTLP_ENDPOINT, value: 'http://tideline-jaeger:4318' }
