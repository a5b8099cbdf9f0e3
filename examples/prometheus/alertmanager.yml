# alertyG cannot deliver an alert about its own failure. Send those alerts through an independent receiver,
# such as email or a pager. Keep this route first, because the first matching route receives the alert.
route:
  receiver: alertyg
  group_by: [alertname, channel]
  routes:
    - matchers: [service="alertyg"]
      receiver: around-alertyg

receivers:
  - name: alertyg
    webhook_configs:
      - url: http://alertyg:7313/dispatch
        send_resolved: true
  - name: around-alertyg
    email_configs:
      - to: oncall@example.com
        from: alertmanager@example.com
        smarthost: smtp.example.com:587
        send_resolved: true
