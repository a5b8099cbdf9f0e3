# kubectl -n monitoring create secret generic alertyg --from-literal=devops-webhook='https://chat.googleapis.com/…'
# kubectl apply -k examples/kubernetes
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: monitoring
resources: [alertyg.yaml]
images:
  # Build the Dockerfile, push it, and name it here.
  - name: alertyg
    newName: registry.example.com/alertyg
    newTag: 0.1.0
configMapGenerator:
  # Its name has a hash of its content, so a change restarts the pod. Queued deliveries stay on the volume.
  - name: alertyg
    files: [config.toml]
