# promtool test rules rules.test.yml
rule_files: [rules.yml]
evaluation_interval: 1m

tests:
  - name: down once the last replica is
    interval: 1m
    input_series:
      - series: up{job="alertyg", instance="a"}
        values: 1 0x15
      - series: up{job="alertyg", instance="b"}
        values: 1x5 0x10
    alert_rule_test:
      - { eval_time: 5m, alertname: AlertygDown }
      - { eval_time: 7m, alertname: AlertygDown }
      - eval_time: 9m
        alertname: AlertygDown
        exp_alerts:
          - exp_labels: { service: alertyg, severity: critical }
            exp_annotations:
              summary: "No alertyG instance responds, so no alert reaches the chat"

  - name: a stuck queue is one alert however many replicas see it, and a busy one is none
    interval: 1m
    input_series:
      - series: alertyg_destination_oldest_waiting_seconds{job="alertyg", instance="a", destination="devops"}
        values: 0+60x10
      - series: alertyg_destination_oldest_waiting_seconds{job="alertyg", instance="b", destination="devops"}
        values: 0+60x10
      - series: alertyg_destination_oldest_waiting_seconds{job="alertyg", instance="a", destination="busy"}
        values: 20x10
    alert_rule_test:
      - { eval_time: 6m, alertname: AlertygQueueStuck }
      - eval_time: 9m
        alertname: AlertygQueueStuck
        exp_alerts:
          - exp_labels: { job: alertyg, service: alertyg, severity: critical, destination: devops }
            exp_annotations:
              summary: "Alerts for devops have waited over 5 minutes; alertyg queue reports the cause"

  - name: dead letters fire until they are replayed or discarded
    interval: 1m
    input_series:
      - series: alertyg_destination_dead_letters{job="alertyg", instance="a", destination="devops"}
        values: 0 3x60 0
    alert_rule_test:
      - { eval_time: 0m, alertname: AlertygDeadLetters }
      - eval_time: 60m
        alertname: AlertygDeadLetters
        exp_alerts:
          - exp_labels: { job: alertyg, service: alertyg, severity: critical, destination: devops }
            exp_annotations:
              summary: "Dead letters for devops: 3"
      - { eval_time: 62m, alertname: AlertygDeadLetters }

  - name: one unrouted group fires for a while
    interval: 1m
    input_series:
      - series: alertyg_groups_dropped_no_route_total{job="alertyg", instance="a"}
        values: 0 0 1x30
    alert_rule_test:
      - { eval_time: 1m, alertname: AlertygUnroutedGroups }
      - eval_time: 3m
        alertname: AlertygUnroutedGroups
        exp_alerts:
          - exp_labels: { job: alertyg, service: alertyg, severity: warning }
            exp_annotations:
              summary: "Alerts matched no route; alertyg queue lists them"
      - { eval_time: 20m, alertname: AlertygUnroutedGroups }

  - name: rejected requests fire, but not those of a shutdown
    interval: 1m
    input_series:
      - series: alertyg_dispatches_rejected_total{job="alertyg", instance="a", reason="unauthorized"}
        values: 0+1x5
      - series: alertyg_dispatches_rejected_total{job="alertyg", instance="a", reason="draining"}
        values: 0+1x5
    alert_rule_test:
      - eval_time: 4m
        alertname: AlertygRefusesPosts
        exp_alerts:
          - exp_labels: { job: alertyg, service: alertyg, severity: warning, reason: unauthorized }
            exp_annotations:
              summary: "Requests are rejected as unauthorized"

  - name: a failed reload fires unless it is fixed soon
    interval: 1m
    input_series:
      - series: alertyg_config_last_reload_successful{job="alertyg", instance="a"}
        values: 1 0x10
      - series: alertyg_config_last_reload_successful{job="alertyg", instance="b"}
        values: 1 0 0 1x8
    alert_rule_test:
      - { eval_time: 2m, alertname: AlertygReloadFailed }
      - eval_time: 7m
        alertname: AlertygReloadFailed
        exp_alerts:
          - exp_labels: { job: alertyg, service: alertyg, severity: warning, instance: a }
            exp_annotations:
              summary: "a runs an older configuration, and may not start again with the current one"
