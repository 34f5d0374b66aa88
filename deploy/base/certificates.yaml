# The Secrets start empty so that the account that fills them needs no right to create any. Applying again keeps
# what it wrote.
apiVersion: v1
kind: Secret
metadata:
  name: tideline-ca
  labels: { app.kubernetes.io/component: certificates }
---
apiVersion: v1
kind: Secret
metadata:
  name: tideline-observer-tls
  labels: { app.kubernetes.io/component: certificates }
---
apiVersion: v1
kind: Secret
metadata:
  name: tideline-decider-tls
  labels: { app.kubernetes.io/component: certificates }
---
apiVersion: v1
kind: Secret
metadata:
  name: tideline-actuator-tls
  labels: { app.kubernetes.io/component: certificates }
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: tideline-ca
  labels: { app.kubernetes.io/component: certificates }
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: tideline-certificates
  namespace: tideline-system
  labels: { app.kubernetes.io/component: certificates }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: tideline-certificates
  labels: { app.kubernetes.io/component: certificates }
rules:
  - apiGroups: ['']
    resources: [secrets]
    resourceNames: [tideline-ca, tideline-observer-tls, tideline-decider-tls, tideline-actuator-tls]
    verbs: [get, patch]
  - apiGroups: ['']
    resources: [configmaps]
    resourceNames: [tideline-ca]
    verbs: [get, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: tideline-certificates
  labels: { app.kubernetes.io/component: certificates }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: tideline-certificates }
subjects:
  - { kind: ServiceAccount, name: tideline-certificates, namespace: tideline-system }
---
apiVersion: batch/v1
kind: Job
metadata:
  name: tideline-certificates
  labels: { app.kubernetes.io/component: certificates }
  annotations:
    argocd.argoproj.io/hook: Sync
    kustomize.toolkit.fluxcd.io/force: enabled
spec:
  # A Job cannot be changed, so it must be gone before an upgrade applies it again.
  ttlSecondsAfterFinished: 0
  activeDeadlineSeconds: 600
  template:
    metadata:
      labels: { app.kubernetes.io/component: certificates }
    spec:
      serviceAccountName: tideline-certificates
      restartPolicy: OnFailure
      enableServiceLinks: false
      nodeSelector: { kubernetes.io/os: linux }
      securityContext:
        runAsNonRoot: true
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: certificates
          image: tideline:0.1.0
          args: [certificates]
          resources:
            requests: { cpu: 20m, memory: 96Mi }
            limits: { memory: 256Mi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
---
apiVersion: batch/v1
kind: CronJob
metadata:
  name: tideline-certificates
  labels: { app.kubernetes.io/component: certificates }
spec:
  schedule: '17 * * * *'
  concurrencyPolicy: Forbid
  successfulJobsHistoryLimit: 1
  jobTemplate:
    metadata:
      labels: { app.kubernetes.io/component: certificates }
    spec:
      activeDeadlineSeconds: 600
      template:
        metadata:
          labels: { app.kubernetes.io/component: certificates }
        spec:
          serviceAccountName: tideline-certificates
          restartPolicy: OnFailure
          enableServiceLinks: false
          nodeSelector: { kubernetes.io/os: linux }
          securityContext:
            runAsNonRoot: true
            seccompProfile: { type: RuntimeDefault }
          containers:
            - name: certificates
              image: tideline:0.1.0
              args: [certificates]
              resources:
                requests: { cpu: 20m, memory: 96Mi }
                limits: { memory: 256Mi }
              securityContext:
                allowPrivilegeEscalation: false
                readOnlyRootFilesystem: true
                capabilities: { drop: [ALL] }
