# Consumers of a Redis list, from zero and back to zero.
#
# - 500 messages give 100 replicas at once.
# - As the list drains, the count follows a minute behind. After two quiet minutes it is 0.
# - If Redis cannot be read for 30 seconds, the count becomes at least 3. It never shrinks meanwhile.
apiVersion: tideline.dev/v1alpha1
kind: Autoscaler
metadata:
  name: mailer
spec:
  targetRef: { kind: Deployment, name: mailer }
  maxReplicas: 100
  signals:
    - name: queue
      redis: { address: 'redis.default:6379', key: mail }
      perReplica: 5
  cooldown: 2m
  scaleDown: { window: 1m }
  fallback: { after: 30s, replicas: 3, behavior: Higher }
