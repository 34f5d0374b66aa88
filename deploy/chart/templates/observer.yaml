{{- /* Generated from deploy/ by `npm run generate`. Do not edit. */}}
{{- define "tideline.objects.observer" }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  labels:
    app.kubernetes.io/component: observer
    app.kubernetes.io/name: tideline
    app.kubernetes.io/part-of: tideline
  name: tideline-observer
  namespace: "{{ .Release.Namespace }}"
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  labels:
    app.kubernetes.io/component: observer
    app.kubernetes.io/name: tideline
    app.kubernetes.io/part-of: tideline
  name: tideline-observer-leases
  namespace: "{{ .Release.Namespace }}"
rules:
  - apiGroups:
      - coordination.k8s.io
    resources:
      - leases
    verbs:
      - get
      - list
      - watch
      - create
      - patch
      - delete
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    app.kubernetes.io/component: observer
    app.kubernetes.io/name: tideline
    app.kubernetes.io/part-of: tideline
  name: tideline-observer
rules:
  - apiGroups:
      - tideline.dev
    resources:
      - autoscalers
      - budgets
      - jobscalers
      - reservations
      - sleepschedules
      - workers
    verbs:
      - list
      - watch
  - apiGroups:
      - tideline.dev
    resources:
      - clusterbudgets
    verbs:
      - list
      - watch
  - apiGroups:
      - ""
    resources:
      - namespaces
    verbs:
      - list
      - watch
  - apiGroups:
      - apps
    resources:
      - deployments
      - replicasets
      - statefulsets
    verbs:
      - list
      - watch
  - apiGroups:
      - "*"
    resources:
      - "*/scale"
    verbs:
      - get
  - apiGroups:
      - autoscaling
    resources:
      - horizontalpodautoscalers
    verbs:
      - list
      - watch
  - apiGroups:
      - autoscaling.k8s.io
    resources:
      - verticalpodautoscalers
    verbs:
      - list
      - watch
  - apiGroups:
      - batch
    resources:
      - cronjobs
      - jobs
    verbs:
      - list
      - watch
  - apiGroups:
      - ""
    resources:
      - pods
      - services
    verbs:
      - list
      - watch
  - apiGroups:
      - ""
    resources:
      - events
    verbs:
      - list
      - watch
  - apiGroups:
      - discovery.k8s.io
    resources:
      - endpointslices
    verbs:
      - list
      - watch
  - apiGroups:
      - metrics.k8s.io
    resources:
      - pods
    verbs:
      - list
  - apiGroups:
      - custom.metrics.k8s.io
      - external.metrics.k8s.io
    resources:
      - "*"
    verbs:
      - get
      - list
  - apiGroups:
      - ""
    resources:
      - configmaps
      - secrets
    verbs:
      - get
  {{- if .Values.gateway.enabled }}
  - apiGroups:
      - ""
      - discovery.k8s.io
    resources:
      - services
      - endpointslices
    verbs:
      - list
      - watch
  {{- end }}
  {{- if (or (eq (toString .Values.keda.mode) "beside") (eq (toString .Values.keda.mode) "manage") (eq (toString .Values.keda.mode) "shadow")) }}
  - apiGroups:
      - keda.sh
    resources:
      - scaledobjects
      - scaledjobs
    verbs:
      - list
      - watch
  {{- end }}
  {{- if (or (eq (toString .Values.keda.mode) "beside") (eq (toString .Values.keda.mode) "manage") (eq (toString .Values.keda.mode) "shadow")) }}
  - apiGroups:
      - keda.sh
    resources:
      - triggerauthentications
      - clustertriggerauthentications
    verbs:
      - get
  {{- end }}
  {{- if (or (eq (toString .Values.keda.mode) "beside") (eq (toString .Values.keda.mode) "manage") (eq (toString .Values.keda.mode) "shadow")) }}
  - apiGroups:
      - apps
    resources:
      - deployments
      - replicasets
      - statefulsets
    verbs:
      - get
  {{- end }}
  {{- if (or (eq (toString .Values.keda.mode) "beside") (eq (toString .Values.keda.mode) "manage")) }}
  - apiGroups:
      - ""
    resources:
      - namespaces
    verbs:
      - get
      - list
      - watch
  {{- end }}
{{- if not .Values.watchNamespace }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    app.kubernetes.io/component: observer
    app.kubernetes.io/name: tideline
    app.kubernetes.io/part-of: tideline
  name: tideline-observer-nodes
rules:
  - apiGroups:
      - tideline.dev
    resources:
      - nodescalers
    verbs:
      - list
      - watch
  - apiGroups:
      - ""
    resources:
      - nodes
      - persistentvolumeclaims
      - persistentvolumes
      - pods
      - resourcequotas
    verbs:
      - list
      - watch
  - apiGroups:
      - policy
    resources:
      - poddisruptionbudgets
    verbs:
      - list
      - watch
  - apiGroups:
      - storage.k8s.io
    resources:
      - csinodes
    verbs:
      - list
      - watch
  - apiGroups:
      - apps
    resources:
      - daemonsets
      - deployments
      - statefulsets
    verbs:
      - list
      - watch
  - apiGroups:
      - batch
    resources:
      - cronjobs
      - jobs
    verbs:
      - list
      - watch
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
      - machines
    verbs:
      - list
  - apiGroups:
      - infrastructure.cluster.x-k8s.io
    resources:
      - "*"
    verbs:
      - get
{{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    app.kubernetes.io/component: observer
    app.kubernetes.io/name: tideline
    app.kubernetes.io/part-of: tideline
  name: tideline-observer-reviews
rules:
  - apiGroups:
      - authentication.k8s.io
    resources:
      - tokenreviews
    verbs:
      - create
  - apiGroups:
      - authorization.k8s.io
    resources:
      - subjectaccessreviews
    verbs:
      - create
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  labels:
    app.kubernetes.io/component: observer
    app.kubernetes.io/name: tideline
    app.kubernetes.io/part-of: tideline
  name: tideline-observer-leases
  namespace: "{{ .Release.Namespace }}"
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: tideline-observer-leases
subjects:
  - kind: ServiceAccount
    name: tideline-observer
    namespace: "{{ .Release.Namespace }}"
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ if .Values.watchNamespace }}"RoleBinding"{{ else }}"ClusterRoleBinding"{{ end }}
metadata:
  labels:
    app.kubernetes.io/component: observer
    app.kubernetes.io/name: tideline
    app.kubernetes.io/part-of: tideline
  name: tideline-observer
  {{- if .Values.watchNamespace }}
  namespace: "{{ .Values.watchNamespace }}"
  {{- end }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: tideline-observer
subjects:
  - kind: ServiceAccount
    name: tideline-observer
    namespace: "{{ .Release.Namespace }}"
{{- if not .Values.watchNamespace }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  labels:
    app.kubernetes.io/component: observer
    app.kubernetes.io/name: tideline
    app.kubernetes.io/part-of: tideline
  name: tideline-observer-node-demand
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: tideline-node-demand
subjects:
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
    app.kubernetes.io/component: observer
    app.kubernetes.io/name: tideline
    app.kubernetes.io/part-of: tideline
  name: tideline-observer-nodes
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: tideline-observer-nodes
subjects:
  - kind: ServiceAccount
    name: tideline-observer
    namespace: "{{ .Release.Namespace }}"
{{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  labels:
    app.kubernetes.io/component: observer
    app.kubernetes.io/name: tideline
    app.kubernetes.io/part-of: tideline
  name: tideline-observer-reviews
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: tideline-observer-reviews
subjects:
  - kind: ServiceAccount
    name: tideline-observer
    namespace: "{{ .Release.Namespace }}"
---
apiVersion: v1
kind: Service
metadata:
  labels:
    app.kubernetes.io/component: observer
    app.kubernetes.io/name: tideline
    app.kubernetes.io/part-of: tideline
  name: tideline-observer
  namespace: "{{ .Release.Namespace }}"
spec:
  ports:
    - name: grpc
      port: 7401
      targetPort: grpc
    - name: tunnel
      port: 7411
      targetPort: tunnel
  selector:
    app.kubernetes.io/component: observer
    app.kubernetes.io/name: tideline
---
apiVersion: apps/v1
kind: Deployment
metadata:
  labels:
    app.kubernetes.io/component: observer
    app.kubernetes.io/name: tideline
    app.kubernetes.io/part-of: tideline
  name: tideline-observer
  namespace: "{{ .Release.Namespace }}"
spec:
  selector:
    matchLabels:
      app.kubernetes.io/component: observer
      app.kubernetes.io/name: tideline
  strategy:
    rollingUpdate:
      maxSurge: 1
      maxUnavailable: 0
  template:
    metadata:
      labels:
        app.kubernetes.io/component: observer
        app.kubernetes.io/name: tideline
        app.kubernetes.io/part-of: tideline
      {{- if .Values.allInOne }}
      annotations:
        tideline.dev/sidecar-image: "{{ include "tideline.image" . }}"
      {{- end }}
    spec:
      containers:
        - args:
            {{- if not .Values.allInOne }}
            - observer
            {{- end }}
            {{- if .Values.allInOne }}
            - run
            {{- end }}
          env:
            - name: TIDELINE_HOST
              value: 0.0.0.0
            - name: TIDELINE_METRICS_HOST
              value: 0.0.0.0
            - name: TIDELINE_METRICS_PORT
              value: "9401"
            - name: TIDELINE_TUNNEL_PORT
              value: "7411"
            - name: TIDELINE_TLS_DIR
              value: /etc/tideline/tls
            {{- if not .Values.allInOne }}
            - name: TIDELINE_DECIDER
              value: tideline-decider:7402
            {{- end }}
            {{- if not .Values.allInOne }}
            - name: TIDELINE_ACTUATOR
              value: tideline-actuator:7403
            {{- end }}
            - name: TIDELINE_IDENTITY
              valueFrom:
                fieldRef:
                  fieldPath: metadata.name
            - name: TIDELINE_ADVERTISE_HOST
              valueFrom:
                fieldRef:
                  fieldPath: status.podIP
            {{- if .Values.allInOne }}
            - name: TIDELINE_SIDECAR_IMAGE
              valueFrom:
                fieldRef:
                  fieldPath: metadata.annotations['tideline.dev/sidecar-image']
            {{- end }}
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
            {{- if (or (eq (toString .Values.keda.mode) "beside") (eq (toString .Values.keda.mode) "manage") (eq (toString .Values.keda.mode) "shadow")) }}
            - name: TIDELINE_KEDA
              value: {{ if (eq (toString .Values.keda.mode) "manage") }}"manage"{{ else if (eq (toString .Values.keda.mode) "shadow") }}"shadow"{{ else }}"beside"{{ end }}
            {{- end }}
            {{- if .Values.recorder.enabled }}
            - name: TIDELINE_RECORDER
              value: tideline-recorder:7406
            {{- end }}
          image: "{{ include "tideline.image" . }}"
          livenessProbe:
            httpGet:
              path: /healthz
              port: metrics
            timeoutSeconds: 5
          name: observer
          ports:
            - containerPort: 7401
              name: grpc
            - containerPort: 9401
              name: metrics
            - containerPort: 7411
              name: tunnel
          readinessProbe:
            httpGet:
              path: /readyz
              port: metrics
            periodSeconds: 5
            timeoutSeconds: 5
          resources:
            limits:
              memory: 1Gi
            requests:
              cpu: {{ if .Values.allInOne }}"100m"{{ else }}"60m"{{ end }}
              memory: {{ if .Values.allInOne }}"192Mi"{{ else }}"160Mi"{{ end }}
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
      serviceAccountName: tideline-observer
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
            secretName: tideline-observer-tls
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
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  labels:
    app.kubernetes.io/component: observer
    app.kubernetes.io/name: tideline
    app.kubernetes.io/part-of: tideline
  name: tideline-observer
  namespace: "{{ .Release.Namespace }}"
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      app.kubernetes.io/component: observer
      app.kubernetes.io/name: tideline
  unhealthyPodEvictionPolicy: AlwaysAllow
{{- end }}
{{- include "tideline.finish" (list . "tideline.objects.observer") }}
