apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: tideline-observer-nodes
  labels: { app.kubernetes.io/component: observer }
rules:
  - apiGroups: [tideline.dev]
    resources: [nodescalers] # kinds: cluster policies !budgets
    verbs: [list, watch]
  - apiGroups: ['']
    resources: [nodes, persistentvolumeclaims, persistentvolumes, pods, resourcequotas]
    verbs: [list, watch]
  - apiGroups: [policy]
    resources: [poddisruptionbudgets]
    verbs: [list, watch]
  - apiGroups: [storage.k8s.io]
    resources: [csinodes]
    verbs: [list, watch]
  - apiGroups: [apps]
    resources: [daemonsets, deployments, statefulsets]
    verbs: [list, watch]
  - apiGroups: [batch]
    resources: [cronjobs, jobs]
    verbs: [list, watch]
  - apiGroups: [cluster.x-k8s.io]
    resources: [clusters, machinedeployments, machinepools]
    verbs: [get]
  - apiGroups: [cluster.x-k8s.io]
    resources: [machines]
    verbs: [list]
  # Machine templates say what a new node offers, and each infrastructure provider has kinds of its own.
  - apiGroups: [infrastructure.cluster.x-k8s.io]
    resources: ['*']
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: tideline-observer-nodes
  labels: { app.kubernetes.io/component: observer }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: tideline-observer-nodes }
subjects:
  - { kind: ServiceAccount, name: tideline-observer, namespace: tideline-system }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: tideline-actuator-nodes
  labels: { app.kubernetes.io/component: actuator }
rules:
  - apiGroups: [tideline.dev]
    resources: [nodescalers] # kinds: cluster policies !budgets
    verbs: [get, list, watch]
  - apiGroups: [tideline.dev]
    resources: [nodescalers/status] # kinds: cluster policies !budgets /status
    verbs: [patch]
  - apiGroups: ['']
    resources: [nodes]
    verbs: [get, list, patch]
  - apiGroups: ['']
    resources: [pods/eviction]
    verbs: [create]
  - apiGroups: [apps]
    resources: [daemonsets, deployments, statefulsets]
    verbs: [get]
  - apiGroups: [batch]
    resources: [cronjobs, jobs]
    verbs: [get]
  - apiGroups: [cluster.x-k8s.io]
    resources: [clusters, machinedeployments, machinepools]
    verbs: [get]
  - apiGroups: [cluster.x-k8s.io]
    resources: [machinedeployments/scale, machinepools/scale]
    verbs: [patch]
  - apiGroups: [cluster.x-k8s.io]
    resources: [machines]
    verbs: [list, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: tideline-actuator-nodes
  labels: { app.kubernetes.io/component: actuator }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: tideline-actuator-nodes }
subjects:
  - { kind: ServiceAccount, name: tideline-actuator, namespace: tideline-system }
---
# Gathers the roles with which an operator lets NodeScalers count custom resources as demand.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: tideline-node-demand
aggregationRule:
  clusterRoleSelectors:
    - matchLabels: { tideline.dev/aggregate-to-node-demand: 'true' }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: tideline-observer-node-demand
  labels: { app.kubernetes.io/component: observer }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: tideline-node-demand }
subjects:
  - { kind: ServiceAccount, name: tideline-observer, namespace: tideline-system }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: tideline-actuator-node-demand
  labels: { app.kubernetes.io/component: actuator }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: tideline-node-demand }
subjects:
  - { kind: ServiceAccount, name: tideline-actuator, namespace: tideline-system }
