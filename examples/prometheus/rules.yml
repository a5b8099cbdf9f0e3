# Alerts about alertyG itself, for a scrape job named "alertyg".
# They must not be sent through alertyG. alertmanager.yml in this directory routes them to another receiver.
groups:
  - name: alertyg
    rules:
      - alert: AlertygDown
        expr: absent(up{job="alertyg"} == 1)
        for: 2m
        labels: { severity: critical, service: alertyg }
        annotations:
          summary: No alertyG instance responds, so no alert reaches the chat

      # Replicas on Redis all report the same queues, so the expression uses max.
      - alert: AlertygQueueStuck
        expr: max by (job, destination) (alertyg_destination_oldest_waiting_seconds) > 300
        for: 2m
        labels: { severity: critical, service: alertyg }
        annotations:
          summary: Alerts for {{ $labels.destination }} have waited over 5 minutes; alertyg queue reports the cause

      # Fires until they are replayed or discarded.
      - alert: AlertygDeadLetters
        expr: max by (job, destination) (alertyg_destination_dead_letters) > 0
        labels: { severity: critical, service: alertyg }
        annotations:
          summary: "Dead letters for {{ $labels.destination }}: {{ $value }}"

      - alert: AlertygUnroutedGroups
        expr: sum by (job) (increase(alertyg_groups_dropped_no_route_total[15m])) > 0
        labels: { severity: warning, service: alertyg }
        annotations:
          summary: Alerts matched no route; alertyg queue lists them

      # Alertmanager retries after a 5xx, but not after a wrong token or an invalid body.
      - alert: AlertygRefusesPosts
        expr: sum by (job, reason) (increase(alertyg_dispatches_rejected_total{reason!="draining"}[5m])) > 0
        for: 2m
        labels: { severity: warning, service: alertyg }
        annotations:
          summary: Requests are rejected as {{ $labels.reason }}

      - alert: AlertygReloadFailed
        expr: alertyg_config_last_reload_successful == 0
        for: 5m
        labels: { severity: warning, service: alertyg }
        annotations:
          summary: "{{ $labels.instance }} runs an older configuration, and may not start again with the current one"
