# Makes `images:`, in any kustomization on top of this one, also set the image of Workers' sidecars.
images:
  - kind: Deployment
    path: spec/template/metadata/annotations/tideline.dev\/sidecar-image
