apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: tideline-observer
  namespace: tideline-system
  labels:
    { app.kubernetes.io/name: tideline, app.kubernetes.io/part-of: tideline, app.kubernetes.io/component: network }
spec:
  podSelector:
    matchLabels: { app.kubernetes.io/name: tideline, app.kubernetes.io/component: observer }
  policyTypes: [Ingress]
  ingress:
    # Callers of the API show a token. Webhooks are signed, and reach a container port named webhook if you add one.
    - ports: [{ port: grpc }, { port: webhook }]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: tideline-internal
  namespace: tideline-system
  labels:
    { app.kubernetes.io/name: tideline, app.kubernetes.io/part-of: tideline, app.kubernetes.io/component: network }
spec:
  podSelector:
    matchLabels: { app.kubernetes.io/name: tideline }
    matchExpressions:
      - { key: app.kubernetes.io/component, operator: In, values: [decider, actuator] }
  policyTypes: [Ingress]
  ingress:
    - ports: [{ port: grpc }]
      from:
        - podSelector:
            matchLabels: { app.kubernetes.io/name: tideline, app.kubernetes.io/component: observer }
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: tideline-metrics
  namespace: tideline-system
  labels:
    { app.kubernetes.io/name: tideline, app.kubernetes.io/part-of: tideline, app.kubernetes.io/component: network }
spec:
  podSelector:
    matchLabels: { app.kubernetes.io/name: tideline }
    matchExpressions:
      - { key: app.kubernetes.io/component, operator: In, values: [observer, decider, actuator] }
  policyTypes: [Ingress]
  ingress:
    - ports: [{ port: metrics }]
      from:
        - namespaceSelector:
            matchLabels: { kubernetes.io/metadata.name: monitoring }
        - namespaceSelector:
            matchLabels: { tideline.dev/scrapes-metrics: 'true' }
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: tideline-decider-egress
  namespace: tideline-system
  labels:
    { app.kubernetes.io/name: tideline, app.kubernetes.io/part-of: tideline, app.kubernetes.io/component: network }
spec:
  podSelector:
    matchLabels: { app.kubernetes.io/name: tideline, app.kubernetes.io/component: decider }
  policyTypes: [Egress]
  egress:
    # DNS, and traces by OTLP or Zipkin.
    - ports: [{ port: 53, protocol: UDP }, { port: 53 }, { port: 4317 }, { port: 4318 }, { port: 9411 }]
