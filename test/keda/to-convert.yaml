apiVersion: v1
kind: List
items:
  - apiVersion: keda.sh/v1alpha1
    kind: ScaledObject
    metadata:
      name: mailer
      uid: 0b7c9a54-0000-4000-8000-000000000000
      finalizers: [finalizer.keda.sh]
      labels: { team: mail, scaledobject.keda.sh/name: mailer }
    spec:
      scaleTargetRef: { name: mailer }
      minReplicaCount: 2
      idleReplicaCount: 0
      fallback: { failureThreshold: 3, replicas: 4 }
      advanced: { scalingModifiers: {} }
      triggers:
        - type: redis
          metadata: { address: 'redis:6379', listName: mail, listLength: '10' }
          authenticationRef: { name: redis }
        - type: cron
          metadata: { timezone: Europe/Berlin, start: 0 8 * * 1-5, end: 0 18 * * 1-5, desiredReplicas: '5' }
        - { type: cpu, metricType: Utilization, metadata: { value: '70' } }
    status: { hpaName: keda-hpa-mailer }
  - apiVersion: keda.sh/v1alpha1
    kind: TriggerAuthentication
    metadata: { name: redis }
    spec:
      secretTargetRef: [{ parameter: password, name: redis, key: password }]
  - apiVersion: autoscaling/v2
    kind: HorizontalPodAutoscaler
    metadata:
      name: keda-hpa-mailer
      ownerReferences: [{ kind: ScaledObject, name: mailer }]
    spec: {}
---
apiVersion: keda.sh/v1alpha1
kind: ScaledJob
metadata: { name: encoder, labels: { team: video } }
spec:
  jobTargetRef:
    template:
      spec:
        containers:
          - name: main
            image: encoder
            env: [{ name: PASSWORD, value: 'on' }]
  scalingStrategy: { strategy: accurate }
  triggers:
    - { type: redis, metadata: { address: 'redis:6379', listName: video, listLength: '1', passwordFromEnv: PASSWORD } }
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: { name: web }
spec:
  scaleTargetRef: { apiVersion: apps/v1, kind: Deployment, name: web }
  maxReplicas: 20
  metrics:
    - { type: Resource, resource: { name: cpu, target: { type: Utilization, averageUtilization: 50 } } }
    - type: ContainerResource
      containerResource: { name: memory, container: main, target: { type: AverageValue, averageValue: 1Gi } }
  behavior:
    scaleDown: { stabilizationWindowSeconds: 60, policies: [{ type: Percent, value: 50, periodSeconds: 30 }] }
---
apiVersion: actions.summerwind.dev/v1alpha1
kind: RunnerDeployment
metadata: { name: runners }
spec: { template: { spec: { repository: example/app, labels: [gpu] } } }
---
apiVersion: actions.summerwind.dev/v1alpha1
kind: HorizontalRunnerAutoscaler
metadata: { name: runners }
spec:
  scaleTargetRef: { name: runners }
  minReplicas: 1
  maxReplicas: 50
  metrics:
    - { type: PercentageRunnersBusy, scaleUpThreshold: '0.75', scaleDownAdjustment: 1 }
    - { type: TotalNumberOfQueuedAndInProgressWorkflowRuns }
  scaleUpTriggers: [{ githubEvent: { workflowJob: {} }, duration: 30m }]
  scheduledOverrides:
    - startTime: 2027-05-01T00:00:00+09:00
      endTime: 2027-05-03T00:00:00+09:00
      recurrenceRule: { frequency: Weekly }
      minReplicas: 0
---
apiVersion: dataflow.argoproj.io/v1alpha1
kind: Step
metadata: { name: enrich }
spec:
  cat: {}
  scale: { minReplicas: 0, maxReplicas: 4, replicaRatio: 100 }
---
apiVersion: dataflow.argoproj.io/v1alpha1
kind: Step
metadata: { name: store }
spec:
  scale: { desiredReplicas: 'limit(pending / 100, 0, 9, 2)', scalingDelay: '"30s"' }
---
apiVersion: compute.functionmesh.io/v1alpha1
kind: Source
metadata: { name: feed }
spec:
  replicas: 2
  maxReplicas: 5
  resources: { requests: { cpu: 100m }, limits: { cpu: 0.5 } }
  pod: { builtinAutoscaler: [AverageUtilizationCPUPercent80, AverageUtilizationMemoryPercent50] }
