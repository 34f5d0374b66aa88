# Preferences, so that nothing stays Pending for want of a second node or zone.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: any
spec:
  template:
    spec:
      affinity:
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              podAffinityTerm:
                topologyKey: kubernetes.io/hostname
                labelSelector:
                  matchLabels: { app.kubernetes.io/name: tideline }
                matchLabelKeys: [app.kubernetes.io/component, pod-template-hash]
            - weight: 50
              podAffinityTerm:
                topologyKey: topology.kubernetes.io/zone
                labelSelector:
                  matchLabels: { app.kubernetes.io/name: tideline }
                matchLabelKeys: [app.kubernetes.io/component, pod-template-hash]
