# Alertmanager posts to http://alertyg.monitoring:7313/dispatch.
apiVersion: v1
kind: Service
metadata:
  name: alertyg
  labels: { app.kubernetes.io/name: alertyg }
spec:
  selector: { app.kubernetes.io/name: alertyg }
  ports:
    - { name: http, port: 7313, targetPort: http }
---
# A StatefulSet never runs two pods on one volume. More replicas need redis_url.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: alertyg
spec:
  serviceName: alertyg
  replicas: 1
  # Under the default policy, a pod that cannot start with an invalid configuration blocks the rollout of the fix.
  podManagementPolicy: Parallel
  selector:
    matchLabels: { app.kubernetes.io/name: alertyg }
  template:
    metadata:
      labels: { app.kubernetes.io/name: alertyg }
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      # Longer than shutdown_timeout.
      terminationGracePeriodSeconds: 30
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        runAsGroup: 1000
        fsGroup: 1000
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: alertyg
          image: alertyg
          ports:
            - { name: http, containerPort: 7313 }
          startupProbe:
            httpGet: { path: /healthz, port: http }
            periodSeconds: 1
            failureThreshold: 120
          readinessProbe:
            httpGet: { path: /health, port: http }
            periodSeconds: 5
            timeoutSeconds: 3
          # This is not /health, because a restart fixes neither a full disk nor an unavailable Redis.
          livenessProbe:
            httpGet: { path: /healthz, port: http }
            timeoutSeconds: 5
            failureThreshold: 6
          resources:
            requests: { cpu: 50m, memory: 128Mi }
            limits: { memory: 1Gi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: config, mountPath: /etc/alertyg, readOnly: true }
            - { name: secrets, mountPath: /run/secrets/alertyg, readOnly: true }
            - { name: data, mountPath: /var/lib/alertyg }
      volumes:
        - { name: config, configMap: { name: alertyg } }
        - { name: secrets, secret: { secretName: alertyg } }
  volumeClaimTemplates:
    # A block volume: SQLite is not safe on a network file system.
    - metadata: { name: data }
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: { storage: 5Gi }
