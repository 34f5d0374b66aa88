# Generated from libs/keda by `npm run generate`. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: scaledjobs.keda.sh
spec:
  group: keda.sh
  scope: Namespaced
  names:
    kind: ScaledJob
    plural: scaledjobs
    singular: scaledjob
    shortNames:
      - sj
    categories:
      - tideline
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: Min
          type: integer
          jsonPath: .spec.minReplicaCount
        - name: Max
          type: integer
          jsonPath: .spec.maxReplicaCount
        - name: Ready
          type: string
          jsonPath: .status.conditions[?(@.type=="Ready")].status
        - name: Active
          type: string
          jsonPath: .status.conditions[?(@.type=="Active")].status
        - name: Paused
          type: string
          jsonPath: .status.conditions[?(@.type=="Paused")].status
        - name: Triggers
          type: string
          jsonPath: .status.triggersTypes
        - name: Authentications
          type: string
          jsonPath: .status.authenticationsTypes
        - name: Age
          type: date
          jsonPath: .metadata.creationTimestamp
      schema:
        openAPIV3Schema:
          type: object
          description: Creates Jobs on triggers. Tideline serves it as a JobScaler.
          required:
            - spec
          properties:
            apiVersion:
              type: string
            kind:
              type: string
            metadata:
              type: object
              properties:
                name:
                  type: string
                  maxLength: 63
            spec:
              type: object
              required:
                - jobTargetRef
                - triggers
              description: What to run, and for what work.
              properties:
                jobTargetRef:
                  type: object
                  description: A JobSpec. Its pods' restartPolicy defaults to OnFailure.
                  x-kubernetes-preserve-unknown-fields: true
                pollingInterval:
                  type: integer
                  minimum: 1
                  maximum: 2147483647
                  description: Seconds between reads. Default 30.
                minReplicaCount:
                  type: integer
                  minimum: 0
                  maximum: 1000000
                  description: The lower bound. Default 0.
                maxReplicaCount:
                  type: integer
                  minimum: 0
                  maximum: 1000000
                  description: The upper bound. Default 100.
                triggers:
                  minItems: 1
                  type: array
                  description: What to scale on.
                  items:
                    type: object
                    required:
                      - type
                      - metadata
                    properties:
                      type:
                        type: string
                        description: What to read, such as redis or prometheus.
                      name:
                        type: string
                        description: Unique among the triggers. A formula refers to it.
                      metadata:
                        type: object
                        description: The type's settings.
                        additionalProperties:
                          type: string
                      authenticationRef:
                        type: object
                        required:
                          - name
                        description: Where the credentials come from.
                        properties:
                          name:
                            type: string
                            description: Its name.
                          kind:
                            type: string
                            description: TriggerAuthentication (the default) or ClusterTriggerAuthentication.
                      metricType:
                        type: string
                        description: AverageValue (the default) or Value; for cpu and memory, Utilization or AverageValue.
                      useCachedMetrics:
                        type: boolean
                        description: Read only once in each pollingInterval.
                envSourceContainerName:
                  type: string
                  description: "The container that FromEnv keys refer to. Default: the first."
                successfulJobsHistoryLimit:
                  type: integer
                  minimum: 0
                  maximum: 1000000
                  description: Completed Jobs to keep. Default 100.
                failedJobsHistoryLimit:
                  type: integer
                  minimum: 0
                  maximum: 1000000
                  description: Failed Jobs to keep. Default 100.
                rolloutStrategy:
                  type: string
                  enum:
                    - default
                    - immediate
                    - gradual
                  description: The older name of rollout.strategy.
                rollout:
                  type: object
                  description: What a change of jobTargetRef does to unfinished Jobs.
                  properties:
                    strategy:
                      type: string
                      enum:
                        - default
                        - immediate
                        - gradual
                      description: Unless it is gradual, unfinished Jobs are deleted.
                    propagationPolicy:
                      type: string
                      enum:
                        - background
                        - foreground
                      description: Default background.
                scalingStrategy:
                  type: object
                  description: How demand becomes Jobs.
                  properties:
                    strategy:
                      type: string
                      enum:
                        - default
                        - custom
                        - accurate
                        - eager
                      description: Which Jobs count against demand.
                    customScalingQueueLengthDeduction:
                      type: integer
                      minimum: 0
                      maximum: 1000000
                      description: With custom, a fixed number of Jobs to deduct.
                    customScalingRunningJobPercentage:
                      type: string
                      description: With custom, the share of unfinished Jobs to deduct, such as 0.5.
                    pendingPodConditions:
                      type: array
                      description: A Job is pending until a pod has all of these.
                      items:
                        type: string
                    multipleScalersCalculation:
                      type: string
                      enum:
                        - max
                        - min
                        - avg
                        - sum
                      description: Default max.
            status:
              type: object
              description: The state of the object. The annotation tideline.dev/state holds more.
              properties:
                conditions:
                  type: array
                  description: The state of the object.
                  items:
                    type: object
                    required:
                      - type
                      - status
                    properties:
                      type:
                        type: string
                        description: Ready, Active, Fallback or Paused.
                      status:
                        type: string
                        description: True, False or Unknown.
                      reason:
                        type: string
                        description: A CamelCase cause.
                      message:
                        type: string
                        description: The cause in words.
                lastActiveTime:
                  type: string
                  format: date-time
                  description: When activity last started or ended.
                triggersTypes:
                  type: string
                  description: The triggers' types, with commas.
                authenticationsTypes:
                  type: string
                  description: The names in their authenticationRefs, with commas.
