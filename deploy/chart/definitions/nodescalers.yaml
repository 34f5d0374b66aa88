# Generated from libs/api by `npm run generate`. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: nodescalers.tideline.dev
spec:
  group: tideline.dev
  scope: Cluster
  names:
    kind: NodeScaler
    plural: nodescalers
    singular: nodescaler
    categories:
      - tideline
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: Demand
          type: integer
          jsonPath: .status.demand
        - name: Nodes
          type: integer
          jsonPath: .status.nodes
        - name: Target
          type: integer
          jsonPath: .status.targetNodes
        - name: Wanted
          type: integer
          jsonPath: .status.wantedNodes
        - name: Action
          type: string
          jsonPath: .status.action
        - name: Ready
          type: string
          jsonPath: .status.conditions[?(@.type=="Ready")].status
        - name: Reason
          type: string
          jsonPath: .status.lastDecision.reason
        - name: Message
          type: string
          jsonPath: .status.message
          priority: 1
        - name: Age
          type: date
          jsonPath: .metadata.creationTimestamp
      schema:
        openAPIV3Schema:
          type: object
          description: Sizes a pool of nodes to the work that wants it, from zero and back to zero.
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
                - provider
              description: The pool, and how it is sized.
              x-kubernetes-validations:
                - rule: "!has(self.minNodes) || self.minNodes <= (has(self.maxNodes) ? self.maxNodes : 10)"
                  message: "minNodes is above maxNodes, which defaults to 10: lower minNodes or raise maxNodes"
                  fieldPath: .minNodes
                - rule: "!has(self.joinTimeout) || duration(self.joinTimeout) >= duration('1s')"
                  message: "no node could join in time: set joinTimeout to 1s or more"
                  fieldPath: .joinTimeout
                - rule: "!has(self.backoff) || !has(self.backoff.initial) || duration(self.backoff.initial) >= duration('100ms')"
                  message: set backoff.initial to 100ms or more
                  fieldPath: .backoff
                - rule: "!has(self.backoff) || !has(self.backoff.max) || duration(self.backoff.max) >= duration('100ms')"
                  message: set backoff.max to 100ms or more
                  fieldPath: .backoff
              properties:
                provider:
                  type: object
                  description: What adds and removes the nodes. It also says which nodes belong to the pool.
                  x-kubernetes-validations:
                    - rule: "(has(self.clusterApi) ? 1 : 0) + (has(self.externalGrpc) ? 1 : 0) == 1"
                      message: set exactly one of clusterApi, externalGrpc
                  properties:
                    clusterApi:
                      type: object
                      required:
                        - namespace
                      description: A Cluster API MachineDeployment or MachinePool whose nodes join this cluster.
                      x-kubernetes-validations:
                        - rule: "(has(self.machineDeployment) ? 1 : 0) + (has(self.machinePool) ? 1 : 0) == 1"
                          message: set exactly one of machineDeployment, machinePool
                      properties:
                        namespace:
                          type: string
                          minLength: 1
                          maxLength: 253
                          pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                          description: The namespace of the MachineDeployment or MachinePool.
                        machineDeployment:
                          type: string
                          minLength: 1
                          maxLength: 253
                          pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                          description: The MachineDeployment's name.
                        machinePool:
                          type: string
                          minLength: 1
                          maxLength: 253
                          pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                          description: The MachinePool's name.
                        honorsDeleteMachine:
                          type: boolean
                          description: Whether a MachinePool's infrastructure provider deletes the Machines annotated
                            cluster.x-k8s.io/delete-machine first. If not, the pool shrinks only to zero. Defaults to
                            true for Azure and Docker pools.
                        managementCluster:
                          type: object
                          required:
                            - directory
                          description: The cluster that runs Cluster API, reached with a kubeconfig that the operator has mounted. Defaults to
                            this cluster.
                          properties:
                            directory:
                              type: string
                              minLength: 1
                              maxLength: 253
                              pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                              description: The folder under --node-provider-tls-dir that holds a file named kubeconfig.
                    externalGrpc:
                      type: object
                      required:
                        - address
                        - nodeGroup
                      description: A server of Cluster Autoscaler's external gRPC provider protocol.
                      properties:
                        address:
                          type: string
                          minLength: 1
                          maxLength: 300
                          pattern: ^([A-Za-z0-9][-A-Za-z0-9.]*|\[[0-9A-Fa-f:]+\]):[0-9]{1,5}$
                          description: The provider as host:port.
                        nodeGroup:
                          type: string
                          minLength: 1
                          maxLength: 1024
                          description: The id of the provider's node group.
                        tls:
                          type: object
                          required:
                            - directory
                          description: Connect with mutual TLS, using files that the operator has mounted.
                          properties:
                            directory:
                              type: string
                              minLength: 1
                              maxLength: 253
                              pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                              description: The folder under --node-provider-tls-dir that holds ca.crt, tls.crt and tls.key.
                            serverName:
                              type: string
                              minLength: 1
                              maxLength: 253
                              description: The name to expect in the provider's certificate. Defaults to its host name.
                minNodes:
                  type: integer
                  minimum: 0
                  maximum: 5000
                  description: The fewest nodes. Default 0.
                maxNodes:
                  type: integer
                  minimum: 0
                  maximum: 5000
                  description: The most nodes. Default 10.
                podsPerNode:
                  type: integer
                  minimum: 1
                  maximum: 10000
                  description: One node is wanted for this many pods. Default 8, or 110 with consolidation.
                hold:
                  type: string
                  maxLength: 32
                  pattern: ^(0|([0-9]{1,6}(\.[0-9]{1,3})?(ms|s|m|h))+)$
                  description: How long a node, or the whole pool, is idle before it goes. Default 2m; 0s is none.
                joinTimeout:
                  type: string
                  maxLength: 32
                  pattern: ^(0|([0-9]{1,6}(\.[0-9]{1,3})?(ms|s|m|h))+)$
                  description: How long a node may take to become Ready before it is replaced. Default 15m.
                backoff:
                  type: object
                  description: How long to wait after the provider refuses, or a node fails to join.
                  properties:
                    initial:
                      type: string
                      maxLength: 32
                      pattern: ^(0|([0-9]{1,6}(\.[0-9]{1,3})?(ms|s|m|h))+)$
                      description: The wait after the first failure, which then doubles. Default 10s.
                    max:
                      type: string
                      maxLength: 32
                      pattern: ^(0|([0-9]{1,6}(\.[0-9]{1,3})?(ms|s|m|h))+)$
                      description: The longest wait. Default 5m.
                node:
                  type: object
                  description: What a new node looks like, over what the provider says. It does not change the nodes.
                  properties:
                    labels:
                      type: object
                      description: The labels that pods' node selectors and required affinity are matched against.
                      additionalProperties:
                        type: string
                        maxLength: 63
                    taints:
                      maxItems: 32
                      type: array
                      description: Pods that do not tolerate these do not count.
                      items:
                        type: object
                        required:
                          - key
                          - effect
                        properties:
                          key:
                            type: string
                            minLength: 1
                            maxLength: 316
                            description: The taint's key.
                          value:
                            type: string
                            maxLength: 63
                            description: Its value.
                          effect:
                            type: string
                            enum:
                              - NoSchedule
                              - PreferNoSchedule
                              - NoExecute
                            description: Its effect.
                    allocatable:
                      type: object
                      maxProperties: 64
                      description: What one node offers to pods, such as cpu, memory and nvidia.com/gpu. Turns on packing by requests.
                      additionalProperties:
                        anyOf:
                          - type: integer
                          - type: string
                        x-kubernetes-int-or-string: true
                        pattern: ^([0-9]{1,18}(\.[0-9]{1,9})?|\.[0-9]{1,9})(m|k|[MGTP]|[KMGTP]i)?$
                        minimum: 0
                priority:
                  type: integer
                  minimum: -1000
                  maximum: 1000
                  description: Of the pools that could hold a pod, the highest gets it. Default 0.
                price:
                  type: number
                  minimum: 0
                  maximum: 1000000000
                  description: What one node costs, in the same unit for every pool. Among equal priorities the cheapest grows.
                headroom:
                  type: object
                  required:
                    - pods
                  description: Room that is kept free for a burst, even with no demand.
                  properties:
                    pods:
                      type: integer
                      minimum: 1
                      maximum: 100000
                      description: How many pods there is always room for.
                    requests:
                      type: object
                      maxProperties: 64
                      description: What each of them would request.
                      additionalProperties:
                        anyOf:
                          - type: integer
                          - type: string
                        x-kubernetes-int-or-string: true
                        pattern: ^([0-9]{1,18}(\.[0-9]{1,9})?|\.[0-9]{1,9})(m|k|[MGTP]|[KMGTP]i)?$
                        minimum: 0
                consolidation:
                  type: object
                  description: Empties thinly used nodes. An empty object turns it on.
                  properties:
                    threshold:
                      type: number
                      minimum: 0
                      maximum: 1
                      description: Pods are moved off a node whose requests are under this share of it. Default 0.6.
                    hold:
                      type: string
                      maxLength: 32
                      pattern: ^(0|([0-9]{1,6}(\.[0-9]{1,3})?(ms|s|m|h))+)$
                      description: How long it must stay so. Default 10m.
                    slack:
                      type: number
                      minimum: 0
                      maximum: 0.9
                      description: The share of the other nodes' cpu and memory that must stay free. Default 0.05.
                    evictionsPerHour:
                      type: integer
                      minimum: 0
                      maximum: 1000
                      description: The most for each workload. Default 10; with 0, nodes are only steered.
                    quietHours:
                      maxItems: 32
                      type: array
                      description: No pod is moved while one is open.
                      items:
                        type: object
                        x-kubernetes-validations:
                          - rule: "(has(self.cron) ? 1 : 0) + (has(self.dates) ? 1 : 0) == 1"
                            message: set exactly one of cron, dates
                        properties:
                          name:
                            description: For reasons.
                            type: string
                            minLength: 1
                            maxLength: 63
                            pattern: ^[A-Za-z0-9_][-A-Za-z0-9_.]*$
                          timeZone:
                            type: string
                            minLength: 1
                            maxLength: 64
                            description: "An IANA name such as Europe/Berlin. Default: UTC for cron, the offset of start for dates."
                          cron:
                            type: object
                            required:
                              - start
                              - end
                            description: Open from each time that start matches to the next that end does.
                            x-kubernetes-validations:
                              - rule: self.start != self.end
                                message: end must differ from start
                                fieldPath: .end
                            properties:
                              start:
                                type: string
                                minLength: 1
                                maxLength: 128
                                pattern: ^ *([-0-9A-Za-z*?,/]+ +){4}[-0-9A-Za-z*?,/]+ *$
                                description: When it opens, such as "0 8 * * 1-5".
                              end:
                                type: string
                                minLength: 1
                                maxLength: 128
                                pattern: ^ *([-0-9A-Za-z*?,/]+ +){4}[-0-9A-Za-z*?,/]+ *$
                                description: When it closes, such as "0 18 * * 1-5".
                          dates:
                            type: object
                            required:
                              - start
                              - end
                            description: Open between two times, and again at the same local times if it repeats.
                            x-kubernetes-validations:
                              - rule: self.start < self.end
                                message: end must be after start
                                fieldPath: .end
                              - rule: "!has(self.until) || has(self.repeat)"
                                message: until needs repeat
                                fieldPath: .until
                            properties:
                              start:
                                type: string
                                format: date-time
                                description: When it first opens.
                              end:
                                type: string
                                format: date-time
                                description: When it first closes.
                              repeat:
                                type: string
                                enum:
                                  - Daily
                                  - Weekly
                                  - Monthly
                                  - Yearly
                                description: "How it repeats. Default: never."
                              until:
                                type: string
                                format: date-time
                                description: No window starts after this.
                    singleReplicas:
                      type: string
                      enum:
                        - ReplaceFirst
                        - Evict
                        - Stay
                      description: "How a workload's only pod is moved. Default ReplaceFirst: once its replacement is ready."
                exclude:
                  type: object
                  description: What does not count as demand, in addition to add-ons. Such pods are evicted from a node that goes.
                  properties:
                    namespaces:
                      maxItems: 256
                      type: array
                      description: Nothing in these counts.
                      items:
                        type: string
                        minLength: 1
                        maxLength: 253
                        pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                        description: A namespace.
                    selectors:
                      maxItems: 16
                      type: array
                      description: An object that matches any of these does not count, nor does what it owns.
                      items:
                        type: object
                        x-kubernetes-validations:
                          - rule: (has(self.matchLabels) && size(self.matchLabels) > 0) || (has(self.matchExpressions) &&
                              size(self.matchExpressions) > 0)
                            message: "an empty selector would exclude every pod: set matchLabels or matchExpressions"
                        properties:
                          matchLabels:
                            type: object
                            description: Labels that must all be present.
                            additionalProperties:
                              type: string
                              maxLength: 63
                          matchExpressions:
                            maxItems: 16
                            type: array
                            description: Requirements that must all hold.
                            items:
                              type: object
                              required:
                                - key
                                - operator
                              x-kubernetes-validations:
                                - rule: (self.operator in ['In', 'NotIn']) == (has(self.values) && size(self.values) > 0)
                                  message: give values with In and NotIn, and with no other operator
                              properties:
                                key:
                                  type: string
                                  minLength: 1
                                  maxLength: 316
                                  description: A label.
                                operator:
                                  type: string
                                  enum:
                                    - In
                                    - NotIn
                                    - Exists
                                    - DoesNotExist
                                  description: How the label is tested.
                                values:
                                  maxItems: 64
                                  type: array
                                  description: For In and NotIn.
                                  items:
                                    type: string
                                    maxLength: 63
                customResources:
                  maxItems: 32
                  type: array
                  description: Kinds whose objects each count as one pod until an operator has reconciled them.
                  items:
                    type: object
                    required:
                      - apiVersion
                      - kind
                    properties:
                      apiVersion:
                        type: string
                        minLength: 1
                        maxLength: 317
                        pattern: ^[a-z0-9][-a-z0-9.]*\/[a-z0-9]+$
                        description: Such as example.com/v1.
                      kind:
                        type: string
                        minLength: 1
                        maxLength: 63
                        description: Such as Database.
                pause:
                  type: object
                  description: An empty object leaves the pool as it is.
                decider:
                  type: string
                  minLength: 1
                  maxLength: 253
                  pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                  description: A decider that the operator registered, in place of the built-in one.
            status:
              type: object
              description: What was last decided, and why.
              properties:
                observedGeneration:
                  type: integer
                  minimum: 0
                  description: The generation that this status describes.
                conditions:
                  maxItems: 32
                  type: array
                  description: The state of the policy.
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys:
                    - type
                  items:
                    type: object
                    required:
                      - type
                      - status
                      - reason
                      - message
                      - lastTransitionTime
                    properties:
                      type:
                        type: string
                        maxLength: 316
                        description: What the condition is about.
                      status:
                        type: string
                        enum:
                          - "True"
                          - "False"
                          - Unknown
                        description: Whether it holds.
                      reason:
                        type: string
                        maxLength: 1024
                        description: A CamelCase cause.
                      message:
                        type: string
                        maxLength: 32768
                        description: The cause in words.
                      lastTransitionTime:
                        type: string
                        format: date-time
                        description: When the status last changed.
                      observedGeneration:
                        type: integer
                        minimum: 0
                        description: The generation that it was set for.
                lastDecision:
                  type: object
                  required:
                    - time
                    - reason
                    - reasons
                  description: The last decision that changed anything. Live values are served over gRPC.
                  properties:
                    time:
                      type: string
                      format: date-time
                      description: When it was made.
                    reason:
                      type: string
                      description: The code of the step that settled it.
                    reasons:
                      maxItems: 64
                      type: array
                      description: Each step, in order.
                      items:
                        type: object
                        required:
                          - code
                          - message
                        properties:
                          code:
                            type: string
                            description: A stable CamelCase name for the step.
                          message:
                            type: string
                            description: The step in words.
                          signal:
                            type: string
                            description: The signal concerned.
                          from:
                            type: integer
                            description: The count before the step.
                          to:
                            type: integer
                            description: The count after the step.
                          until:
                            type: string
                            format: date-time
                            description: When the step stops holding the count.
                    traceId:
                      type: string
                      description: The trace of its evaluation.
                installation:
                  type: string
                  description: The installation that wrote this status, by the namespace of its observers' Leases.
                checkpoint:
                  type: string
                  description: The decider's saved state, as JSON. Not for other readers.
                claim:
                  type: object
                  required:
                    - sequence
                    - time
                  description: The last creating step, recorded first so that a retry or a restart cannot repeat it.
                  properties:
                    sequence:
                      type: integer
                      minimum: 0
                      description: Counts the steps that were claimed.
                    time:
                      type: string
                      format: date-time
                      description: When the last step was claimed.
                    detail:
                      type: string
                      description: What that step creates, as JSON.
                action:
                  type: string
                  enum:
                    - None
                    - Provision
                    - Release
                    - Teardown
                  description: What is under way.
                message:
                  type: string
                  description: The last decision in words.
                nodes:
                  type: integer
                  description: The size that the provider is set to.
                readyNodes:
                  type: integer
                  description: The pool's nodes that are Ready.
                targetNodes:
                  type: integer
                  description: The size that the pool should have.
                wantedNodes:
                  type: integer
                  description: That size before minNodes and maxNodes.
                demand:
                  type: integer
                  description: Pods, present or to come, and unreconciled custom resources.
                backoffUntil:
                  type: string
                  format: date-time
                  description: No nodes are asked for before this time.
                unfit:
                  maxItems: 10
                  type: array
                  description: Pods that hold no node, because none could hold them or they do not come to run.
                  items:
                    type: object
                    required:
                      - pods
                      - count
                      - reason
                    properties:
                      pods:
                        type: array
                        description: A few of them, or the workload that is to create them.
                        items:
                          type: string
                      count:
                        type: integer
                        description: How many there are.
                      reason:
                        type: string
                        description: Why no node would make them run.
                consolidation:
                  type: object
                  description: What consolidation is doing.
                  properties:
                    steered:
                      type: array
                      description: The nodes that scale-downs are steered to.
                      items:
                        type: string
                    moving:
                      type: string
                      description: The node whose pods are being moved.
                    pinned:
                      maxItems: 10
                      type: array
                      description: Thinly used nodes that are not being emptied.
                      items:
                        type: object
                        required:
                          - node
                          - reason
                        properties:
                          node:
                            type: string
                            description: Its name.
                          reason:
                            type: string
                            description: What keeps it.
                    evictions:
                      type: integer
                      description: How many pods have been moved in all.
