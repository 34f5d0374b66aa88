# What `client.py drive` scales: one replica for each ten sessions that it pushes.
apiVersion: tideline.dev/v1alpha1
kind: Autoscaler
metadata:
  name: web
spec:
  targetRef: { kind: Deployment, name: web }
  maxReplicas: 20
  signals:
    - name: sessions
      push: { name: sessions }
      perReplica: 10
  scaleDown: { window: 0s }
