# Self-hosted GitHub Actions runners.
#
# - The pool grows by 30% once 80% of it is busy, and shrinks by 30% while less than 30% is.
# - Nothing shrinks for ten minutes after a scale-up.
# - Five runners are ready in Berlin's office hours, and one at other times.
# - Reservations add to that: `tideline reserve`, or the GitHub webhook.
apiVersion: tideline.dev/v1alpha1
kind: Autoscaler
metadata:
  name: runners
spec:
  targetRef: { kind: Deployment, name: runners }
  minReplicas: 1
  maxReplicas: 50
  signals:
    - name: busy
      github:
        owner: example
        measure: busyRunners
        tokenSecretRef: { name: github, key: token }
      busyShare: { upThreshold: 0.8, upFactor: 1.3, downThreshold: 0.3, downFactor: 0.7 }
  scaleDown: { window: 0s, delayAfterScaleUp: 10m }
  schedules:
    - name: office-hours
      timeZone: Europe/Berlin
      cron: { start: '0 8 * * 1-5', end: '0 18 * * 1-5' }
      minReplicas: 5
