# A step of a data pipeline, whose backlog only its own pods can report.
#
# - Each full 100 pending messages call for one replica, up to 4. Fewer than 100 can wait.
# - The count moves by one replica a minute, in either direction.
# - After four minutes at zero, one replica wakes and stays until it has reported.
apiVersion: tideline.dev/v1alpha1
kind: Autoscaler
metadata:
  name: enrich
spec:
  targetRef: { kind: StatefulSet, name: enrich }
  maxReplicas: 4
  signals:
    - name: pending
      http:
        pods: { port: 3569, path: /metrics, aggregate: max }
        format: prometheus
        valuePath: sources_pending
      perReplica: 100
      rounding: Down
      peekAfter: 4m
  cooldown: 0s
  scaleUp: { maxStep: 1, delay: 1m }
  scaleDown: { maxStep: 1, delay: 1m, window: 0s, tolerance: 0 }
