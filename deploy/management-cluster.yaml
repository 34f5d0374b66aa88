# Apply this to a Cluster API management cluster, in the namespace of the Cluster whose nodes Tideline scales:
#   kubectl apply --namespace NAMESPACE -f deploy/management-cluster.yaml
apiVersion: v1
kind: ServiceAccount
metadata:
  name: tideline-observer
automountServiceAccountToken: false
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: tideline-actuator
automountServiceAccountToken: false
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: tideline-reads-pools
rules:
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
kind: RoleBinding
metadata:
  name: tideline-reads-pools
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: tideline-reads-pools }
subjects:
  - { kind: ServiceAccount, name: tideline-observer }
  - { kind: ServiceAccount, name: tideline-actuator }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: tideline-scales-pools
rules:
  - apiGroups: [cluster.x-k8s.io]
    resources: [machinedeployments/scale, machinepools/scale, machines]
    verbs: [patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: tideline-scales-pools
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: tideline-scales-pools }
subjects:
  - { kind: ServiceAccount, name: tideline-actuator }
