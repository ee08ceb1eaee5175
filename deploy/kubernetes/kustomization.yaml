# A standing cluster. It needs an image made from ../Dockerfile, and a Secret `shoal` with the key `token`.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - master.yaml
  - workers.yaml
images:
  # Add newName to say where you have pushed it.
  - name: shoal
    newTag: latest
