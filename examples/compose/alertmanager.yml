route:
  receiver: alertyg
  group_by: [alertname, channel]
  # Shorter than the defaults, so that the first message arrives soon.
  group_wait: 5s
  group_interval: 30s

receivers:
  - name: alertyg
    webhook_configs:
      - url: http://alertyg:7313/dispatch
        send_resolved: true
