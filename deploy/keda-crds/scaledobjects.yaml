# Generated from libs/keda by `npm run generate`. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: scaledobjects.keda.sh
spec:
  group: keda.sh
  scope: Namespaced
  names:
    kind: ScaledObject
    plural: scaledobjects
    singular: scaledobject
    shortNames:
      - so
    categories:
      - tideline
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: ScaleTargetKind
          type: string
          jsonPath: .status.scaleTargetKind
        - name: ScaleTargetName
          type: string
          jsonPath: .spec.scaleTargetRef.name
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
        - name: Fallback
          type: string
          jsonPath: .status.conditions[?(@.type=="Fallback")].status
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
          description: Scales a workload on triggers. Tideline serves it as an Autoscaler.
          required:
            - spec
          properties:
            apiVersion:
              type: string
            kind:
              type: string
            metadata:
              type: object
            spec:
              type: object
              required:
                - scaleTargetRef
                - triggers
              description: What to scale, and how.
              properties:
                scaleTargetRef:
                  type: object
                  required:
                    - name
                  description: The workload to scale.
                  properties:
                    name:
                      type: string
                      description: Its name, in the same namespace.
                    apiVersion:
                      type: string
                      description: Default apps/v1.
                    kind:
                      type: string
                      description: Any kind that has the scale subresource. Default Deployment.
                    envSourceContainerName:
                      type: string
                      description: "The container that FromEnv keys refer to. Default: the first."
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
                idleReplicaCount:
                  type: integer
                  minimum: 0
                  maximum: 1000000
                  description: The count while no trigger is active, below minReplicaCount.
                cooldownPeriod:
                  type: integer
                  minimum: 0
                  maximum: 2147483647
                  description: Quiet seconds before the last step, to zero or idle. Default 300.
                initialCooldownPeriod:
                  type: integer
                  minimum: 0
                  maximum: 2147483647
                  description: Seconds after the object's creation in which that step is not taken.
                fallback:
                  type: object
                  required:
                    - failureThreshold
                    - replicas
                  description: What a failing trigger asks for.
                  properties:
                    failureThreshold:
                      type: integer
                      minimum: 0
                      maximum: 1000000
                      description: How many reads may fail in a row before it applies.
                    replicas:
                      type: integer
                      minimum: 0
                      maximum: 1000000
                      description: The count to ask for.
                    behavior:
                      type: string
                      enum:
                        - static
                        - currentReplicas
                        - currentReplicasIfHigher
                        - currentReplicasIfLower
                        - scalingModifiers
                      description: How replicas is used. Default static.
                advanced:
                  type: object
                  description: Further settings.
                  properties:
                    restoreToOriginalReplicaCount:
                      type: boolean
                      description: On deletion, restore the original count.
                    horizontalPodAutoscalerConfig:
                      type: object
                      description: Windows and rate limits.
                      properties:
                        name:
                          type: string
                          description: The name of an HPA to take over.
                        behavior:
                          type: object
                          description: A HorizontalPodAutoscaler's behavior.
                          properties:
                            scaleUp:
                              type: object
                              description: For growth.
                              properties:
                                stabilizationWindowSeconds:
                                  type: integer
                                  minimum: 0
                                  maximum: 2147483647
                                  description: Move only as far as every proposal in this long agrees.
                                selectPolicy:
                                  type: string
                                  enum:
                                    - Max
                                    - Min
                                    - Disabled
                                  description: Which policy applies. Default Max.
                                policies:
                                  maxItems: 8
                                  type: array
                                  description: Limits on the rate of change.
                                  items:
                                    type: object
                                    required:
                                      - type
                                      - value
                                      - periodSeconds
                                    properties:
                                      type:
                                        type: string
                                        enum:
                                          - Pods
                                          - Percent
                                        description: What the value counts.
                                      value:
                                        type: integer
                                        minimum: 1
                                        maximum: 1000000
                                        description: The most change within the period.
                                      periodSeconds:
                                        type: integer
                                        minimum: 1
                                        maximum: 1800
                                        description: The period.
                                tolerance:
                                  anyOf:
                                    - type: integer
                                    - type: string
                                  description: Ignore this share beyond the target. Default 0.1.
                                  x-kubernetes-int-or-string: true
                            scaleDown:
                              type: object
                              description: For shrinking.
                              properties:
                                stabilizationWindowSeconds:
                                  type: integer
                                  minimum: 0
                                  maximum: 2147483647
                                  description: Move only as far as every proposal in this long agrees.
                                selectPolicy:
                                  type: string
                                  enum:
                                    - Max
                                    - Min
                                    - Disabled
                                  description: Which policy applies. Default Max.
                                policies:
                                  maxItems: 8
                                  type: array
                                  description: Limits on the rate of change.
                                  items:
                                    type: object
                                    required:
                                      - type
                                      - value
                                      - periodSeconds
                                    properties:
                                      type:
                                        type: string
                                        enum:
                                          - Pods
                                          - Percent
                                        description: What the value counts.
                                      value:
                                        type: integer
                                        minimum: 1
                                        maximum: 1000000
                                        description: The most change within the period.
                                      periodSeconds:
                                        type: integer
                                        minimum: 1
                                        maximum: 1800
                                        description: The period.
                                tolerance:
                                  anyOf:
                                    - type: integer
                                    - type: string
                                  description: Ignore this share beyond the target. Default 0.1.
                                  x-kubernetes-int-or-string: true
                    scalingModifiers:
                      type: object
                      description: Combines the triggers into one value.
                      properties:
                        formula:
                          type: string
                          description: An expression over the triggers' names.
                        target:
                          type: string
                          description: The result's target.
                        activationTarget:
                          type: string
                          description: The object is active above this result. Default 0.
                        metricType:
                          type: string
                          description: AverageValue (the default) or Value.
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
                scaleTargetKind:
                  type: string
                  description: The target's apiVersion and kind.
                scaleTargetGVKR:
                  type: object
                  description: Its group, version, kind and resource.
                  additionalProperties:
                    type: string
                originalReplicaCount:
                  type: integer
                  description: The count that the target had when it was first seen.
                pausedReplicaCount:
                  type: integer
                  description: The count that it is pinned to.
                health:
                  type: object
                  description: Each trigger's health.
                  additionalProperties:
                    type: object
                    properties:
                      status:
                        type: string
                        description: Happy or Failing.
                      numberOfFailures:
                        type: integer
                        description: 0 while it is happy.
                hpaName:
                  type: string
                  description: KEDA's HPA, until Tideline takes over.
