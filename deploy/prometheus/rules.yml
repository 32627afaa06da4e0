# A backlog, refusals and a burst of shedding are what a flash sale looks like, and raise nothing.
# It is one group, so that each rule sees what those above it recorded.
groups:
  - name: sluice
    rules:
      # The backlog while more consumers could shorten it, and otherwise 0.
      - record: sluice:scalable_backlog
        expr: |
          max(sluice_backlog)
            * (max(sluice_drain_rate) == bool 0)
            * (max(sluice_drain_paused) == bool 0)
            * (min(sluice_breaker_open{store="postgres"}) == bool 0)

      # While one of the next two has a series, the alerts on its effects keep quiet.
      # The average is there because a breaker may close for a moment during an outage.
      - record: sluice:store_down
        expr: max by (store) (avg_over_time(sluice_breaker_open[30s])) >= 0.5

      - record: sluice:service_missing
        expr: |
          max by (role) (sluice_ready) == 0
            or absent(sluice_ready{role="admin"})
            or absent(sluice_ready{role="consumer"})
            or absent(sluice_ready{role="ingest"})
            or absent(sluice_ready{role="notifier"})

      # A request limit answers an order with outcome_unknown too, so that counts only beside errors of a store.
      - record: sluice:shopper_failures:rate1m
        expr: |
          sum(
            rate(sluice_requests_total{route=~"tokens|orders", code="unavailable"}[1m])
            or (
              rate(sluice_requests_total{route="orders", code="outcome_unknown"}[1m])
              and on (instance) rate(sluice_store_errors_total[1m]) > 0
            )
          )

      - alert: SluiceServiceMissing
        expr: sluice:service_missing
        for: 1m
        labels: { severity: page }
        annotations:
          summary: No {{ $labels.role }} is ready.
          runbook_url: docs/runbook.md#sluiceservicemissing

      - alert: SluiceStoreDown
        expr: sluice:store_down
        for: 1m
        labels: { severity: page }
        annotations:
          summary: Some process cannot reach {{ $labels.store }}.
          runbook_url: docs/runbook.md#sluicestoredown

      - alert: SluiceSaleClosed
        expr: |
          max(sluice_sales_closed_for_rebuild) > 0
            unless on () sluice:store_down
        for: 2m
        labels: { severity: page }
        annotations:
          summary: "Sales that stay closed until Redis is rebuilt: {{ $value }}."
          runbook_url: docs/runbook.md#sluicesaleclosed

      - alert: SluiceShoppersTurnedAway
        expr: |
          sluice:shopper_failures:rate1m > 0.1
            and sluice:shopper_failures:rate1m > 0.05 * sum(rate(sluice_requests_total{route=~"tokens|orders", code="ok"}[1m]))
            unless on () (sluice:store_down or max(sluice_sales_closed_for_rebuild) > 0)
        for: 2m
        labels: { severity: page }
        annotations:
          summary: "{{ $value | humanize }} requests a second for a token or an order fail through no fault of the shopper."
          runbook_url: docs/runbook.md#sluiceshoppersturnedaway

      # It counts batches, since a batch of duplicates is progress without an outcome.
      - alert: SluiceDrainStalled
        expr: |
          max(sluice_backlog_oldest_seconds) > 60
            and sum(rate(sluice_queue_wait_seconds_count[1m])) == 0
            and max(sluice_drain_paused) == 0
            unless on () sluice:store_down
        for: 1m
        labels: { severity: page }
        annotations:
          summary: No order is being written, and the oldest has waited {{ $value | humanizeDuration }}.
          runbook_url: docs/runbook.md#sluicedrainstalled

      - alert: SluiceBacklogUnknown
        expr: |
          (absent(sluice_backlog) or absent(sluice_events_backlog))
            unless on () (sluice:store_down or sluice:service_missing{role="consumer"})
        for: 3m
        labels: { severity: page }
        annotations:
          summary: The consumers cannot read Kafka's offsets, so orders or events may be stuck unseen.
          runbook_url: docs/runbook.md#sluicebacklogunknown

      - alert: SluiceOrdersFailing
        expr: |
          sum(increase(sluice_drained_total{status="failed"}[5m])) >= 10
            and sum(rate(sluice_drained_total{status="failed"}[5m])) > 0.1 * sum(rate(sluice_drained_total[5m]))
        labels: { severity: page }
        annotations:
          summary: Postgres refuses more than one order in ten.
          runbook_url: docs/runbook.md#sluiceordersfailing

      - alert: SluiceOutboxStuck
        expr: |
          max(sluice_outbox_oldest_seconds) > 60
            unless on () sluice:store_down
        for: 1m
        labels: { severity: page }
        annotations:
          summary: Events have waited {{ $value | humanizeDuration }} to leave Postgres.
          runbook_url: docs/runbook.md#sluiceoutboxstuck

      - alert: SluiceAlarm
        expr: max(sluice_last_alarm_timestamp_seconds > 0) > time() - 15 * 60
        labels: { severity: page }
        annotations:
          summary: Messages in Kafka were dropped or skipped unread.
          runbook_url: docs/runbook.md#sluicealarm

      - alert: SluiceFailedOrders
        expr: max(sluice_failed_orders) > 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "Orders that wait to be replayed or discarded: {{ $value }}."
          runbook_url: docs/runbook.md#sluicefailedorders

      - alert: SluiceDrainSlow
        expr: |
          max(sluice_backlog_oldest_seconds) > 120
            and max(sluice_drain_paused) == 0
            and sum(rate(sluice_queue_wait_seconds_count[5m])) > 0
            unless sum(rate(sluice_drained_total[1m])) >= 0.5 * max(sluice_drain_rate > 0)
            unless on () sluice:store_down
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: Orders have waited {{ $value | humanizeDuration }}, and drain_rate is not the reason.
          runbook_url: docs/runbook.md#sluicedrainslow

      - alert: SluiceDrainLeftPaused
        expr: max(sluice_backlog_oldest_seconds) > 15 * 60 and max(sluice_drain_paused) == 1
        labels: { severity: warning }
        annotations:
          summary: The drain is paused, and orders have waited {{ $value | humanizeDuration }}.
          runbook_url: docs/runbook.md#sluicedrainleftpaused

      - alert: SluiceQueueFull
        expr: sum(rate(sluice_requests_total{code="queue_full"}[1m])) > 0
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: The backlog stays at max_backlog, so shoppers are refused.
          runbook_url: docs/runbook.md#sluicequeuefull

      - alert: SluiceOverloaded
        expr: sum(rate(sluice_shed_refused_total{priority=~"captcha|token|poll|order"}[1m])) > 1
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: Ingest keeps shedding {{ $value | humanize }} requests a second.
          runbook_url: docs/runbook.md#sluiceoverloaded

      - alert: SluiceEventsLate
        expr: |
          max(sluice_events_oldest_seconds) > 120
            unless on () (sluice:store_down or sluice:service_missing{role="notifier"})
        for: 2m
        labels: { severity: warning }
        annotations:
          summary: The notifiers are {{ $value | humanizeDuration }} behind.
          runbook_url: docs/runbook.md#sluiceeventslate

      - alert: SluiceWebhookFailing
        expr: max by (webhook) (sluice_webhook_breaker_open) == 1
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: Webhook {{ $labels.webhook }} takes no events.
          runbook_url: docs/runbook.md#sluicewebhookfailing

      - alert: SluiceWebhookGaveUp
        expr: max by (webhook) (sluice_webhook_gave_up) > 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "Deliveries to webhook {{ $labels.webhook }} that gave up: {{ $value }}."
          runbook_url: docs/runbook.md#sluicewebhookgaveup

      - alert: SluiceProcessUnwell
        expr: |
          group by (instance) (
            up{job="sluice"} == 0
            or sluice_ready == 0
            or changes(process_start_time_seconds{job="sluice"}[15m]) > 3
          )
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} does not answer, is not ready, or keeps restarting."
          runbook_url: docs/runbook.md#sluiceprocessunwell
