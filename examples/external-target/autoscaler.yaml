# Scales the pool "renderers" of processes.py, which the operator has registered under the name "processes".
apiVersion: tideline.dev/v1alpha1
kind: Autoscaler
metadata:
  name: renderers
spec:
  externalTarget: { name: processes, id: renderers }
  maxReplicas: 8
  signals:
    - name: frames
      push: { name: frames }
      perReplica: 10
  cooldown: 0s
  scaleDown: { window: 0s }
