# Decided by decider.py, which the operator has registered under this name.
apiVersion: tideline.dev/v1alpha1
kind: Autoscaler
metadata:
  name: shards
spec:
  targetRef: { kind: Deployment, name: shards }
  decider: powers-of-two
  maxReplicas: 16
  signals:
    - name: tenants
      push: { name: tenants }
      perReplica: 100
