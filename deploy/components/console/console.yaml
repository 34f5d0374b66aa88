apiVersion: apps/v1
kind: Deployment
metadata:
  name: tideline-console
  namespace: tideline-system
  labels:
    { app.kubernetes.io/name: tideline, app.kubernetes.io/part-of: tideline, app.kubernetes.io/component: console }
spec:
  selector:
    matchLabels: { app.kubernetes.io/name: tideline, app.kubernetes.io/component: console }
  template:
    metadata:
      labels:
        { app.kubernetes.io/name: tideline, app.kubernetes.io/part-of: tideline, app.kubernetes.io/component: console }
    spec:
      automountServiceAccountToken: false
      # Service links would be TIDELINE_* variables, which are flags.
      enableServiceLinks: false
      nodeSelector: { kubernetes.io/os: linux }
      securityContext:
        runAsNonRoot: true
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: console
          image: tideline:0.1.0
          args: [console]
          env:
            - { name: TIDELINE_HOST, value: 0.0.0.0 }
            # Viewers come through a port-forward, or through a proxy that ends TLS.
            - { name: TIDELINE_ALLOW_INSECURE, value: 'true' }
            - { name: TIDELINE_METRICS_HOST, value: 0.0.0.0 }
            - { name: TIDELINE_OBSERVER, value: 'tls://tideline-observer:7401' }
            - { name: TIDELINE_OBSERVER_CA, value: /etc/tideline/ca/ca.crt }
          ports:
            - { name: http, containerPort: 7400 }
            - { name: metrics, containerPort: 9404 }
          startupProbe:
            httpGet: { path: /healthz, port: metrics }
            periodSeconds: 1
            timeoutSeconds: 5
            failureThreshold: 120
          readinessProbe:
            httpGet: { path: /readyz, port: metrics }
            periodSeconds: 5
            timeoutSeconds: 5
          livenessProbe:
            httpGet: { path: /healthz, port: metrics }
            timeoutSeconds: 5
          resources:
            requests: { cpu: 10m, memory: 96Mi }
            limits: { memory: 512Mi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: ca, mountPath: /etc/tideline/ca, readOnly: true }
      volumes:
        - name: ca
          configMap:
            name: tideline-ca
            # Naming the key holds the pod back until it has been written.
            items: [{ key: ca.crt, path: ca.crt }]
---
apiVersion: v1
kind: Service
metadata:
  name: tideline-console
  namespace: tideline-system
  labels:
    { app.kubernetes.io/name: tideline, app.kubernetes.io/part-of: tideline, app.kubernetes.io/component: console }
spec:
  selector: { app.kubernetes.io/name: tideline, app.kubernetes.io/component: console }
  ports:
    - { name: http, port: 7400, targetPort: http }
