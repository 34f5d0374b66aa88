{{- /* Generated from deploy/ by `npm run generate`. Do not edit. */}}
{{- define "tideline.objects.actuator" }}
{{- if not .Values.allInOne }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  labels:
    app.kubernetes.io/component: actuator
    app.kubernetes.io/name: tideline
    app.kubernetes.io/part-of: tideline
  name: tideline-actuator
  namespace: "{{ .Release.Namespace }}"
{{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  labels:
    app.kubernetes.io/component: actuator
    app.kubernetes.io/name: tideline
    app.kubernetes.io/part-of: tideline
  name: tideline-actuator-leases
  namespace: "{{ .Release.Namespace }}"
rules:
  - apiGroups:
      - coordination.k8s.io
    resources:
      - leases
    verbs:
      - list
      - watch
  {{- if .Values.gateway.enabled }}
  - apiGroups:
      - ""
    resourceNames:
      - tideline-gateway-ports
    resources:
      - configmaps
    verbs:
      - get
      - list
      - watch
      - update
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    app.kubernetes.io/component: actuator
    app.kubernetes.io/name: tideline
    app.kubernetes.io/part-of: tideline
  name: tideline-actuator
rules:
  - apiGroups:
      - tideline.dev
    resources:
      - autoscalers
      - jobscalers
      - sleepschedules
      - workers
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - tideline.dev
    resources:
      - autoscalers/status
      - jobscalers/status
      - sleepschedules/status
      - workers/status
    verbs:
      - patch
  - apiGroups:
      - tideline.dev
    resources:
      - budgets
      - clusterbudgets
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - tideline.dev
    resources:
      - budgets/status
      - clusterbudgets/status
    verbs:
      - patch
  - apiGroups:
      - tideline.dev
    resources:
      - autoscalers
    verbs:
      - patch
  - apiGroups:
      - tideline.dev
    resources:
      - sleepschedules
    verbs:
      - patch
  - apiGroups:
      - tideline.dev
    resources:
      - reservations
    verbs:
      - get
      - list
      - watch
      - create
      - patch
      - delete
  - apiGroups:
      - "*"
    resources:
      - "*/scale"
    verbs:
      - get
      - update
  - apiGroups:
      - ""
    resources:
      - pods
    verbs:
      - list
      - patch
  - apiGroups:
      - ""
    resources:
      - events
    verbs:
      - create
      - patch
  {{- if .Values.gateway.enabled }}
  - apiGroups:
      - ""
    resources:
      - services
    verbs:
      - get
  {{- end }}
  {{- if .Values.gateway.enabled }}
  - apiGroups:
      - discovery.k8s.io
    resources:
      - endpointslices
    verbs:
      - get
      - create
      - patch
      - delete
  {{- end }}
  {{- if (or (eq (toString .Values.keda.mode) "beside") (eq (toString .Values.keda.mode) "manage")) }}
  - apiGroups:
      - keda.sh
    resources:
      - scaledobjects
      - scaledjobs
    verbs:
      - get
      - list
      - watch
      - patch
  {{- end }}
  {{- if (or (eq (toString .Values.keda.mode) "beside") (eq (toString .Values.keda.mode) "manage")) }}
  - apiGroups:
      - keda.sh
    resources:
      - scaledobjects/status
      - scaledjobs/status
    verbs:
      - patch
  {{- end }}
  {{- if (or (eq (toString .Values.keda.mode) "beside") (eq (toString .Values.keda.mode) "manage")) }}
  - apiGroups:
      - autoscaling
    resources:
      - horizontalpodautoscalers
    verbs:
      - list
      - delete
  {{- end }}
  {{- if (or (eq (toString .Values.keda.mode) "beside") (eq (toString .Values.keda.mode) "manage")) }}
  - apiGroups:
      - batch
    resources:
      - jobs
    verbs:
      - patch
  {{- end }}
  {{- if (or (eq (toString .Values.keda.mode) "beside") (eq (toString .Values.keda.mode) "manage")) }}
  - apiGroups:
      - ""
    resources:
      - namespaces
    verbs:
      - get
  {{- end }}
  {{- if (eq (toString .Values.keda.mode) "manage") }}
  - apiGroups:
      - keda.sh
    resources:
      - triggerauthentications
      - clustertriggerauthentications
    verbs:
      - list
      - watch
      - patch
  {{- end }}
  {{- if (eq (toString .Values.keda.mode) "manage") }}
  - apiGroups:
      - eventing.keda.sh
    resources:
      - cloudeventsources
      - clustercloudeventsources
    verbs:
      - list
      - watch
      - patch
  {{- end }}
{{- if not .Values.watchNamespace }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    app.kubernetes.io/component: actuator
    app.kubernetes.io/name: tideline
    app.kubernetes.io/part-of: tideline
  name: tideline-actuator-nodes
rules:
  - apiGroups:
      - tideline.dev
    resources:
      - nodescalers
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - tideline.dev
    resources:
      - nodescalers/status
    verbs:
      - patch
  - apiGroups:
      - ""
    resources:
      - nodes
    verbs:
      - get
      - list
      - patch
  - apiGroups:
      - ""
    resources:
      - pods/eviction
    verbs:
      - create
  - apiGroups:
      - apps
    resources:
      - daemonsets
      - deployments
      - statefulsets
    verbs:
      - get
  - apiGroups:
      - batch
    resources:
      - cronjobs
      - jobs
    verbs:
      - get
  - apiGroups:
      - cluster.x-k8s.io
    resources:
      - clusters
      - machinedeployments
      - machinepools
    verbs:
      - get
  - apiGroups:
      - cluster.x-k8s.io
    resources:
      - machinedeployments/scale
      - machinepools/scale
    verbs:
      - patch
  - apiGroups:
      - cluster.x-k8s.io
    resources:
      - machines
    verbs:
      - list
      - patch
{{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    app.kubernetes.io/component: actuator
    app.kubernetes.io/name: tideline
    app.kubernetes.io/part-of: tideline
  name: tideline-actuator-workloads
rules:
  - apiGroups:
      - batch
    resources:
      - jobs
    verbs:
      - get
      - list
      - create
      - delete
  - apiGroups:
      - tideline.dev
    resources:
      - workers
    verbs:
      - patch
  - apiGroups:
      - tideline.dev
    resources:
      - workers/finalizers
    verbs:
      - update
  - apiGroups:
      - tideline.dev
    resources:
      - autoscalers
    verbs:
      - create
      - delete
  - apiGroups:
      - apps
    resources:
      - statefulsets
    verbs:
      - get
      - create
      - patch
      - delete
  - apiGroups:
      - apps
    resources:
      - statefulsets/scale
    verbs:
      - patch
  - apiGroups:
      - ""
    resources:
      - services
    verbs:
      - get
      - create
      - patch
      - delete
  - apiGroups:
      - autoscaling
    resources:
      - horizontalpodautoscalers
    verbs:
      - get
      - create
      - patch
      - delete
  - apiGroups:
      - autoscaling.k8s.io
    resources:
      - verticalpodautoscalers
    verbs:
      - get
      - create
      - patch
      - delete
  - apiGroups:
      - apps
    resources:
      - deployments
      - statefulsets
    verbs:
      - get
      - list
      - patch
  - apiGroups:
      - batch
    resources:
      - cronjobs
    verbs:
      - get
      - list
      - patch
  - apiGroups:
      - ""
    resources:
      - namespaces
    verbs:
      - get
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  labels:
    app.kubernetes.io/component: actuator
    app.kubernetes.io/name: tideline
    app.kubernetes.io/part-of: tideline
  name: tideline-actuator-leases
  namespace: "{{ .Release.Namespace }}"
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: tideline-actuator-leases
subjects:
  {{- if not .Values.allInOne }}
  - kind: ServiceAccount
    name: tideline-actuator
    namespace: "{{ .Release.Namespace }}"
  {{- end }}
  {{- if .Values.allInOne }}
  - kind: ServiceAccount
    name: tideline-observer
    namespace: "{{ .Release.Namespace }}"
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ if .Values.watchNamespace }}"RoleBinding"{{ else }}"ClusterRoleBinding"{{ end }}
metadata:
  labels:
    app.kubernetes.io/component: actuator
    app.kubernetes.io/name: tideline
    app.kubernetes.io/part-of: tideline
  name: tideline-actuator
  {{- if .Values.watchNamespace }}
  namespace: "{{ .Values.watchNamespace }}"
  {{- end }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: tideline-actuator
subjects:
  {{- if not .Values.allInOne }}
  - kind: ServiceAccount
    name: tideline-actuator
    namespace: "{{ .Release.Namespace }}"
  {{- end }}
  {{- if .Values.allInOne }}
  - kind: ServiceAccount
    name: tideline-observer
    namespace: "{{ .Release.Namespace }}"
  {{- end }}
{{- if not .Values.watchNamespace }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  labels:
    app.kubernetes.io/component: actuator
    app.kubernetes.io/name: tideline
    app.kubernetes.io/part-of: tideline
  name: tideline-actuator-node-demand
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: tideline-node-demand
subjects:
  {{- if not .Values.allInOne }}
  - kind: ServiceAccount
    name: tideline-actuator
    namespace: "{{ .Release.Namespace }}"
  {{- end }}
  {{- if .Values.allInOne }}
  - kind: ServiceAccount
    name: tideline-observer
    namespace: "{{ .Release.Namespace }}"
  {{- end }}
{{- end }}
{{- if not .Values.watchNamespace }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  labels:
    app.kubernetes.io/component: actuator
    app.kubernetes.io/name: tideline
    app.kubernetes.io/part-of: tideline
  name: tideline-actuator-nodes
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: tideline-actuator-nodes
subjects:
  {{- if not .Values.allInOne }}
  - kind: ServiceAccount
    name: tideline-actuator
    namespace: "{{ .Release.Namespace }}"
  {{- end }}
  {{- if .Values.allInOne }}
  - kind: ServiceAccount
    name: tideline-observer
    namespace: "{{ .Release.Namespace }}"
  {{- end }}
{{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ if .Values.watchNamespace }}"RoleBinding"{{ else }}"ClusterRoleBinding"{{ end }}
metadata:
  labels:
    app.kubernetes.io/component: actuator
    app.kubernetes.io/name: tideline
    app.kubernetes.io/part-of: tideline
  name: tideline-actuator-workloads
  {{- if .Values.watchNamespace }}
  namespace: "{{ .Values.watchNamespace }}"
  {{- end }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: tideline-actuator-workloads
subjects:
  {{- if not .Values.allInOne }}
  - kind: ServiceAccount
    name: tideline-actuator
    namespace: "{{ .Release.Namespace }}"
  {{- end }}
  {{- if .Values.allInOne }}
  - kind: ServiceAccount
    name: tideline-observer
    namespace: "{{ .Release.Namespace }}"
  {{- end }}
{{- if not .Values.allInOne }}
---
apiVersion: v1
kind: Service
metadata:
  labels:
    app.kubernetes.io/component: actuator
    app.kubernetes.io/name: tideline
    app.kubernetes.io/part-of: tideline
  name: tideline-actuator
  namespace: "{{ .Release.Namespace }}"
spec:
  clusterIP: None
  ports:
    - name: grpc
      port: 7403
      targetPort: grpc
  selector:
    app.kubernetes.io/component: actuator
    app.kubernetes.io/name: tideline
{{- end }}
{{- if not .Values.allInOne }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  labels:
    app.kubernetes.io/component: actuator
    app.kubernetes.io/name: tideline
    app.kubernetes.io/part-of: tideline
  name: tideline-actuator
  namespace: "{{ .Release.Namespace }}"
spec:
  selector:
    matchLabels:
      app.kubernetes.io/component: actuator
      app.kubernetes.io/name: tideline
  strategy:
    rollingUpdate:
      maxSurge: 1
      maxUnavailable: 0
  template:
    metadata:
      annotations:
        tideline.dev/sidecar-image: "{{ include "tideline.image" . }}"
      labels:
        app.kubernetes.io/component: actuator
        app.kubernetes.io/name: tideline
        app.kubernetes.io/part-of: tideline
    spec:
      containers:
        - args:
            - actuator
          env:
            - name: TIDELINE_HOST
              value: 0.0.0.0
            - name: TIDELINE_METRICS_HOST
              value: 0.0.0.0
            - name: TIDELINE_METRICS_PORT
              value: "9403"
            - name: TIDELINE_TLS_DIR
              value: /etc/tideline/tls
            - name: TIDELINE_SIDECAR_IMAGE
              valueFrom:
                fieldRef:
                  fieldPath: metadata.annotations['tideline.dev/sidecar-image']
            {{- if .Values.watchNamespace }}
            - name: TIDELINE_WATCH_NAMESPACE
              value: "{{ .Values.watchNamespace }}"
            {{- end }}
            {{- if .Values.caBundle.enabled }}
            - name: NODE_EXTRA_CA_CERTS
              value: /etc/tideline/ca-bundle/ca-bundle.crt
            {{- end }}
            {{- if .Values.jaeger.enabled }}
            - name: OTEL_EXPORTER_OTLP_ENDPOINT
              value: http://tideline-jaeger:4318
            {{- end }}
            {{- if (or (eq (toString .Values.keda.mode) "beside") (eq (toString .Values.keda.mode) "manage")) }}
            - name: TIDELINE_KEDA
              value: {{ if (eq (toString .Values.keda.mode) "manage") }}"manage"{{ else }}"beside"{{ end }}
            {{- end }}
          image: "{{ include "tideline.image" . }}"
          lifecycle:
            preStop:
              sleep:
                seconds: 30
          livenessProbe:
            httpGet:
              path: /healthz
              port: metrics
            timeoutSeconds: 5
          name: actuator
          ports:
            - containerPort: 7403
              name: grpc
            - containerPort: 9403
              name: metrics
          readinessProbe:
            httpGet:
              path: /readyz
              port: metrics
            periodSeconds: 5
            timeoutSeconds: 5
          resources:
            limits:
              memory: 512Mi
            requests:
              cpu: 25m
              memory: 112Mi
          securityContext:
            allowPrivilegeEscalation: false
            capabilities:
              drop:
                - ALL
            readOnlyRootFilesystem: true
          startupProbe:
            failureThreshold: 120
            httpGet:
              path: /healthz
              port: metrics
            periodSeconds: 1
            timeoutSeconds: 5
          volumeMounts:
            - mountPath: /etc/tideline/tls
              name: tls
              readOnly: true
            {{- if .Values.caBundle.enabled }}
            - mountPath: /etc/tideline/ca-bundle
              name: ca-bundle
              readOnly: true
            {{- end }}
      enableServiceLinks: false
      nodeSelector:
        kubernetes.io/os: linux
      priorityClassName: tideline
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      serviceAccountName: tideline-actuator
      terminationGracePeriodSeconds: 45
      volumes:
        - name: tls
          secret:
            items:
              - key: tls.crt
                path: tls.crt
              - key: tls.key
                path: tls.key
              - key: ca.crt
                path: ca.crt
            secretName: tideline-actuator-tls
        {{- if .Values.caBundle.enabled }}
        - configMap:
            items:
              - key: ca-bundle.crt
                path: ca-bundle.crt
            name: tideline-ca-bundle
          name: ca-bundle
        {{- end }}
      {{- if .Values.highAvailability }}
      affinity:
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - podAffinityTerm:
                labelSelector:
                  matchLabels:
                    app.kubernetes.io/name: tideline
                matchLabelKeys:
                  - app.kubernetes.io/component
                  - pod-template-hash
                topologyKey: kubernetes.io/hostname
              weight: 100
            - podAffinityTerm:
                labelSelector:
                  matchLabels:
                    app.kubernetes.io/name: tideline
                matchLabelKeys:
                  - app.kubernetes.io/component
                  - pod-template-hash
                topologyKey: topology.kubernetes.io/zone
              weight: 50
      {{- end }}
  {{- if .Values.highAvailability }}
  replicas: 2
  {{- end }}
{{- end }}
{{- if not .Values.allInOne }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  labels:
    app.kubernetes.io/component: actuator
    app.kubernetes.io/name: tideline
    app.kubernetes.io/part-of: tideline
  name: tideline-actuator
  namespace: "{{ .Release.Namespace }}"
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      app.kubernetes.io/component: actuator
      app.kubernetes.io/name: tideline
  unhealthyPodEvictionPolicy: AlwaysAllow
{{- end }}
{{- end }}
{{- include "tideline.finish" (list . "tideline.objects.actuator") }}
