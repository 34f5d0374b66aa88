# A read-only web page. It has no rights of its own: each viewer signs in with a Kubernetes token.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - console.yaml
