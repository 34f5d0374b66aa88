# The patch is for the finalizers and the annotation tideline.dev/state.
- op: add
  path: /rules/-
  value: { apiGroups: [keda.sh], resources: [scaledobjects, scaledjobs], verbs: [get, list, watch, patch] }
- op: add
  path: /rules/-
  value: { apiGroups: [keda.sh], resources: [scaledobjects/status, scaledjobs/status], verbs: [patch] }
# To release KEDA's finalizer.
- op: add
  path: /rules/-
  value:
    apiGroups: [keda.sh]
    resources: [triggerauthentications, clustertriggerauthentications]
    verbs: [list, watch, patch]
- op: add
  path: /rules/-
  value: { apiGroups: [autoscaling], resources: [horizontalpodautoscalers], verbs: [list, delete] }
