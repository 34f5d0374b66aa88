# A pool of large nodes that exists only while batch work wants it.
apiVersion: tideline.dev/v1alpha1
kind: NodeScaler
metadata:
  name: batch
spec:
  provider:
    clusterApi: { namespace: default, machineDeployment: batch }
  maxNodes: 20
  podsPerNode: 30
  hold: 5m
  # What the MachineDeployment's nodes look like. The taint keeps other pods from waking the pool.
  node:
    labels: { pool: batch }
    taints:
      - { key: pool, value: batch, effect: NoSchedule }
    allocatable: { cpu: 15500m, memory: 60Gi }
---
# Three of these pods fit a node, so this asks for two nodes, and gives them back when it ends.
apiVersion: batch/v1
kind: Job
metadata:
  name: render
spec:
  completions: 24
  parallelism: 6
  template:
    spec:
      restartPolicy: Never
      nodeSelector: { pool: batch }
      tolerations:
        - { key: pool, value: batch, effect: NoSchedule }
      containers:
        - name: render
          image: busybox:1.37
          command: [sleep, '60']
          resources:
            requests: { cpu: '4', memory: 8Gi }
