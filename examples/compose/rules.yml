groups:
  - name: example
    rules:
      # Fires and then resolves by itself, so that you see both messages.
      - alert: AlertygJustStarted
        expr: time() - process_start_time_seconds{job="alertyg"} < 120
        labels:
          channel: devops
          severity: info
        annotations:
          summary: Prometheus, Alertmanager and alertyG are wired together
          description: This alert resolves by itself two minutes after alertyG starts.
