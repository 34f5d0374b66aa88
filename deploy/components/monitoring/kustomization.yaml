# Scraping and alerts for the Prometheus Operator, and a dashboard for Grafana's ConfigMap loader.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - pod-monitor.yaml
  - alerts.yaml
configMapGenerator:
  - name: tideline-dashboard
    namespace: tideline-system
    files: [tideline.json=dashboard.json]
    options:
      disableNameSuffixHash: true
      labels:
        app.kubernetes.io/name: tideline
        app.kubernetes.io/part-of: tideline
        app.kubernetes.io/component: monitoring
        grafana_dashboard: '1'
