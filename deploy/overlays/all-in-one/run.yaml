apiVersion: apps/v1
kind: Deployment
metadata:
  name: tideline-observer
  namespace: tideline-system
spec:
  template:
    metadata:
      annotations:
        tideline.dev/sidecar-image: tideline:0.1.0
    spec:
      containers:
        - name: observer
          args: [run]
          env:
            - { name: TIDELINE_DECIDER, $patch: delete }
            - { name: TIDELINE_ACTUATOR, $patch: delete }
            - name: TIDELINE_SIDECAR_IMAGE
              valueFrom: { fieldRef: { fieldPath: "metadata.annotations['tideline.dev/sidecar-image']" } }
          resources:
            requests: { cpu: 100m, memory: 192Mi }
