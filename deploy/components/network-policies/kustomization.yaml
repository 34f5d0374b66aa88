# Closes every port that nobody needs. The observer and the actuator may still call out: only you know where your
# sources, node providers and API server are.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - policies.yaml
