# Two replicas of each service, on different nodes and in different zones where there are any.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../default
replicas:
  - { name: tideline-observer, count: 2 }
  - { name: tideline-decider, count: 2 }
  - { name: tideline-actuator, count: 2 }
patches:
  - target: { kind: Deployment }
    path: spread.yaml
