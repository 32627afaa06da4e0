# Run with `promtool test rules rules_test.yml`. Samples are 15 s apart, so "axN" lasts N/4 minutes.
# Each story is judged by every alert that ever fired in it, so an alert too many fails it as well.
rule_files: [rules.yml]
evaluation_interval: 15s

tests:
  - name: a normal flash sale
    interval: 15s
    input_series: [
      # A fleet that is up, which the other stories share.
      &admin { series: 'sluice_ready{role="admin"}', values: 1x120 },
      &consumer { series: 'sluice_ready{role="consumer"}', values: 1x120 },
      &ingest { series: 'sluice_ready{role="ingest"}', values: 1x120 },
      &notifier { series: 'sluice_ready{role="notifier"}', values: 1x120 },
      &backlog { series: 'sluice_backlog', values: 1x120 },
      &events { series: 'sluice_events_backlog', values: 1x120 },
      # A million orders wait, and drain at the cap for 17 minutes.
      { series: 'sluice_backlog_oldest_seconds', values: 0+15x68 0x51 },
      { series: 'sluice_drain_rate', values: 1000x120 },
      { series: 'sluice_drain_paused', values: 0x120 },
      { series: 'sluice_drained_total{status="confirmed"}', values: 0+15000x68 1020000x51 },
      { series: 'sluice_drained_total{status="failed"}', values: 0x120 },
      { series: 'sluice_queue_wait_seconds_count', values: 0+375x68 25500x51 },
      { series: 'sluice_failed_orders', values: 0x120 },
      { series: 'sluice_last_alarm_timestamp_seconds', values: 0x120 },
      { series: 'sluice_outbox_oldest_seconds', values: 1x120 },
      { series: 'sluice_events_oldest_seconds', values: 0+10x8 0x111 },
      # Nearly everyone is refused, and a request limit holds back orders.
      { series: 'sluice_requests_total{route="orders", code="ok", instance="a"}', values: 0+85000x12 1020000x107 },
      { series: 'sluice_requests_total{route="tokens", code="sold_out", instance="a"}', values: 0+1000000x120 },
      { series: 'sluice_requests_total{route="tokens", code="gate_full", instance="a"}', values: 0+1000000x120 },
      { series: 'sluice_requests_total{route="orders", code="outcome_unknown", instance="a"}', values: 0+50000x120 },
      { series: 'sluice_store_errors_total{store="redis", instance="a"}', values: 0x120 },
      { series: 'sluice_breaker_open{store="redis"}', values: 0x120 },
      # The first minutes fill the queue and overload ingest. Low priorities are shed throughout.
      { series: 'sluice_requests_total{route="orders", code="queue_full", instance="a"}', values: 0+9000x20 180000x99 },
      { series: 'sluice_shed_refused_total{priority="captcha"}', values: 0+90000x20 1800000x99 },
      { series: 'sluice_shed_refused_total{priority="low"}', values: 0+900x120 },
      # The shop takes events at its own rate.
      { series: 'sluice_webhook_lag{webhook="shop"}', values: 0+7000x120 },
      { series: 'sluice_webhook_breaker_open{webhook="shop"}', values: 0x120 },
      { series: 'sluice_webhook_gave_up{webhook="shop"}', values: 0x120 },
    ]
    promql_expr_test:
      - expr: &fired group without (alertstate) (max_over_time(ALERTS{alertstate="firing"}[1h]))
        eval_time: 30m
        exp_samples: []

  - name: a failover of Redis and a restart, which mend themselves
    interval: 15s
    input_series: [
      *admin, *consumer, *ingest, *backlog, *events,
      { series: 'sluice_breaker_open{store="redis"}', values: 0x10 1 1 0x107 },
      { series: 'sluice_sales_closed_for_rebuild', values: 0x12 1 1 0x105 },
      { series: 'sluice_requests_total{route="tokens", code="unavailable"}', values: 0x10 0+9000x4 36000x104 },
      { series: 'sluice_requests_total{route="tokens", code="ok"}', values: 0+100x120 },
      { series: 'sluice_ready{role="notifier", instance="a"}', values: 1x40 stale 0 1x77 },
      { series: 'up{job="sluice", instance="a"}', values: 1x40 0 1x78 },
      { series: 'process_start_time_seconds{job="sluice", instance="a"}', values: 1x40 600x79 },
    ]
    promql_expr_test:
      - expr: *fired
        eval_time: 30m
        exp_samples: []

  - name: a short pause, a few failed orders that are replayed, and a rare error
    interval: 15s
    input_series: [
      *admin, *consumer, *ingest, *notifier, *backlog, *events,
      { series: 'sluice_drain_paused', values: 1x40 0x79 },
      { series: 'sluice_drain_rate', values: 0x120 },
      { series: 'sluice_backlog_oldest_seconds', values: 0+15x42 0x77 },
      { series: 'sluice_queue_wait_seconds_count', values: 0x40 100 200x78 },
      { series: 'sluice_drained_total{status="confirmed"}', values: 0x40 100000 200000x78 },
      { series: 'sluice_drained_total{status="failed"}', values: 0x40 50x79 },
      { series: 'sluice_failed_orders', values: 0x40 50x8 0x70 },
      { series: 'sluice_requests_total{route="orders", code="unavailable"}', values: 0+15x120 },
      { series: 'sluice_requests_total{route="orders", code="ok"}', values: 0+15000x120 },
    ]
    promql_expr_test:
      - expr: *fired
        eval_time: 30m
        exp_samples: []

  - name: the last consumer dies
    interval: 15s
    input_series: [
      *admin, *ingest, *notifier, *events,
      { series: 'sluice_ready{role="consumer"}', values: 1x10 stale },
      { series: 'sluice_backlog', values: 1x10 stale },
    ]
    promql_expr_test:
      - expr: *fired
        eval_time: 30m
        exp_samples:
          - { labels: '{alertname="SluiceServiceMissing", severity="page", role="consumer"}', value: 1 }

  - name: the only notifier cannot start
    interval: 15s
    input_series: [
      *admin, *consumer, *ingest, *backlog, *events,
      { series: 'sluice_ready{role="notifier", instance="a"}', values: 0x120 },
      { series: 'sluice_events_oldest_seconds', values: 0+15x120 },
    ]
    promql_expr_test:
      - expr: *fired
        eval_time: 30m
        exp_samples:
          - { labels: '{alertname="SluiceServiceMissing", severity="page", role="notifier"}', value: 1 }
          - { labels: '{alertname="SluiceProcessUnwell", severity="warning", instance="a"}', value: 1 }

  - name: nothing is scraped
    interval: 15s
    input_series: [
      { series: 'up{job="other"}', values: 0x120 },
    ]
    promql_expr_test:
      - expr: *fired
        eval_time: 30m
        exp_samples:
          - { labels: '{alertname="SluiceServiceMissing", severity="page", role="admin"}', value: 1 }
          - { labels: '{alertname="SluiceServiceMissing", severity="page", role="consumer"}', value: 1 }
          - { labels: '{alertname="SluiceServiceMissing", severity="page", role="ingest"}', value: 1 }
          - { labels: '{alertname="SluiceServiceMissing", severity="page", role="notifier"}', value: 1 }

  - name: Redis is down, with all its effects
    interval: 15s
    input_series: [
      *admin, *consumer, *ingest, *notifier, *backlog, *events,
      { series: 'sluice_breaker_open{store="redis"}', values: 1x120 },
      { series: 'sluice_sales_closed_for_rebuild', values: 1x120 },
      { series: 'sluice_requests_total{route="tokens", code="unavailable"}', values: 0+9000x120 },
      { series: 'sluice_requests_total{route="tokens", code="ok"}', values: 0x120 },
      { series: 'sluice_events_oldest_seconds', values: 0+15x120 },
    ]
    promql_expr_test:
      - expr: *fired
        eval_time: 30m
        exp_samples:
          - { labels: '{alertname="SluiceStoreDown", severity="page", store="redis"}', value: 1 }

  - name: a breaker closes for a moment now and then
    interval: 15s
    input_series: [
      *admin, *consumer, *ingest, *notifier, *backlog, *events,
      { series: 'sluice_breaker_open{store="kafka"}', values: 1 1 1 0 1 1 1 0 1 1 1 0x109 },
    ]
    promql_expr_test:
      - expr: *fired
        eval_time: 30m
        exp_samples:
          - { labels: '{alertname="SluiceStoreDown", severity="page", store="kafka"}', value: 1 }

  - name: Kafka is down, with all its effects
    interval: 15s
    input_series: [
      *admin, *consumer, *ingest, *notifier,
      { series: 'sluice_breaker_open{store="kafka"}', values: 1x120 },
      { series: 'sluice_outbox_oldest_seconds', values: 0+15x120 },
      { series: 'sluice_requests_total{route="orders", code="unavailable"}', values: 0+9000x120 },
      { series: 'sluice_requests_total{route="orders", code="ok"}', values: 0x120 },
    ]
    promql_expr_test:
      - expr: *fired
        eval_time: 30m
        exp_samples:
          - { labels: '{alertname="SluiceStoreDown", severity="page", store="kafka"}', value: 1 }

  - name: Postgres is down, with all its effects
    interval: 15s
    input_series: [
      *admin, *consumer, *ingest, *notifier, *backlog, *events,
      { series: 'sluice_breaker_open{store="postgres"}', values: 1x120 },
      { series: 'sluice_backlog_oldest_seconds', values: 0+15x120 },
      { series: 'sluice_drain_rate', values: 1000x120 },
      { series: 'sluice_drain_paused', values: 0x120 },
      { series: 'sluice_queue_wait_seconds_count', values: 0x120 },
      { series: 'sluice_drained_total{status="confirmed"}', values: 0x120 },
    ]
    promql_expr_test:
      - expr: *fired
        eval_time: 30m
        exp_samples:
          - { labels: '{alertname="SluiceStoreDown", severity="page", store="postgres"}', value: 1 }

  - name: Postgres answers, but takes no writes
    interval: 15s
    input_series: [
      *admin, *consumer, *ingest, *notifier, *backlog, *events,
      { series: 'sluice_backlog_oldest_seconds', values: 0+15x120 },
      { series: 'sluice_drain_rate', values: 1000x120 },
      { series: 'sluice_drain_paused', values: 0x120 },
      { series: 'sluice_queue_wait_seconds_count', values: 0x120 },
      { series: 'sluice_drained_total{status="confirmed"}', values: 0x120 },
    ]
    promql_expr_test:
      - expr: *fired
        eval_time: 30m
        exp_samples:
          - { labels: '{alertname="SluiceDrainStalled", severity="page"}', value: 1 }

  - name: the drain makes a tenth of its rate
    interval: 15s
    input_series: [
      *admin, *consumer, *ingest, *notifier, *backlog, *events,
      { series: 'sluice_backlog_oldest_seconds', values: 0+15x120 },
      { series: 'sluice_drain_rate', values: 1000x120 },
      { series: 'sluice_drain_paused', values: 0x120 },
      { series: 'sluice_queue_wait_seconds_count', values: 0+38x120 },
      { series: 'sluice_drained_total{status="confirmed"}', values: 0+1500x120 },
    ]
    promql_expr_test:
      - expr: *fired
        eval_time: 30m
        exp_samples:
          - { labels: '{alertname="SluiceDrainSlow", severity="warning"}', value: 1 }

  - name: a drain without a cap falls behind
    interval: 15s
    input_series: [
      *admin, *consumer, *ingest, *notifier, *backlog, *events,
      { series: 'sluice_backlog_oldest_seconds', values: 0+15x120 },
      { series: 'sluice_drain_rate', values: 0x120 },
      { series: 'sluice_drain_paused', values: 0x120 },
      { series: 'sluice_queue_wait_seconds_count', values: 0+38x120 },
      { series: 'sluice_drained_total{status="confirmed"}', values: 0+75000x120 },
    ]
    promql_expr_test:
      - expr: *fired
        eval_time: 30m
        exp_samples:
          - { labels: '{alertname="SluiceDrainSlow", severity="warning"}', value: 1 }

  - name: a pause is forgotten
    interval: 15s
    input_series: [
      *admin, *consumer, *ingest, *notifier, *backlog, *events,
      { series: 'sluice_backlog_oldest_seconds', values: 0+15x120 },
      { series: 'sluice_drain_paused', values: 1x120 },
      { series: 'sluice_queue_wait_seconds_count', values: 0x120 },
    ]
    promql_expr_test:
      - expr: *fired
        eval_time: 30m
        exp_samples:
          - { labels: '{alertname="SluiceDrainLeftPaused", severity="warning"}', value: 1 }

  - name: a rebuild does not finish
    interval: 15s
    input_series: [
      *admin, *consumer, *ingest, *notifier, *backlog, *events,
      { series: 'sluice_sales_closed_for_rebuild', values: 1x120 },
      { series: 'sluice_requests_total{route="tokens", code="unavailable"}', values: 0+9000x120 },
      { series: 'sluice_requests_total{route="tokens", code="ok"}', values: 0x120 },
    ]
    promql_expr_test:
      - expr: *fired
        eval_time: 30m
        exp_samples:
          - { labels: '{alertname="SluiceSaleClosed", severity="page"}', value: 1 }

  - name: Kafka answers probes, but refuses orders
    interval: 15s
    input_series: [
      *admin, *consumer, *ingest, *notifier, *backlog, *events,
      { series: 'sluice_requests_total{route="orders", code="outcome_unknown", instance="a"}', values: 0+30x120 },
      { series: 'sluice_requests_total{route="tokens", code="ok", instance="a"}', values: 0+30x120 },
      { series: 'sluice_store_errors_total{store="kafka", instance="a"}', values: 0+30x120 },
    ]
    promql_expr_test:
      - expr: *fired
        eval_time: 30m
        exp_samples:
          - { labels: '{alertname="SluiceShoppersTurnedAway", severity="page"}', value: 1 }

  - name: a partition has no leader
    interval: 15s
    input_series: [
      *admin, *consumer, *ingest, *notifier, *events,
    ]
    promql_expr_test:
      - expr: *fired
        eval_time: 30m
        exp_samples:
          - { labels: '{alertname="SluiceBacklogUnknown", severity="page"}', value: 1 }

  - name: the shop's trigger refuses half of the orders
    interval: 15s
    input_series: [
      *admin, *consumer, *ingest, *notifier, *backlog, *events,
      { series: 'sluice_drained_total{status="confirmed"}', values: 0+50x120 },
      { series: 'sluice_drained_total{status="failed"}', values: 0+50x120 },
      { series: 'sluice_failed_orders', values: 0+50x120 },
    ]
    promql_expr_test:
      - expr: *fired
        eval_time: 30m
        exp_samples:
          - { labels: '{alertname="SluiceOrdersFailing", severity="page"}', value: 1 }
          - { labels: '{alertname="SluiceFailedOrders", severity="warning"}', value: 1 }

  - name: one order fails on a quiet night
    interval: 15s
    input_series: [
      *admin, *consumer, *ingest, *notifier, *backlog, *events,
      { series: 'sluice_drained_total{status="failed"}', values: 0x10 1x109 },
      { series: 'sluice_failed_orders', values: 0x10 1x109 },
    ]
    promql_expr_test:
      - expr: *fired
        eval_time: 30m
        exp_samples:
          - { labels: '{alertname="SluiceFailedOrders", severity="warning"}', value: 1 }

  - name: events do not leave Postgres
    interval: 15s
    input_series: [
      *admin, *consumer, *ingest, *notifier, *backlog, *events,
      { series: 'sluice_outbox_oldest_seconds', values: 0+15x120 },
    ]
    promql_expr_test:
      - expr: *fired
        eval_time: 30m
        exp_samples:
          - { labels: '{alertname="SluiceOutboxStuck", severity="page"}', value: 1 }

  - name: Kafka drops messages unread
    interval: 15s
    input_series: [
      *admin, *consumer, *ingest, *notifier, *backlog, *events,
      { series: 'sluice_last_alarm_timestamp_seconds', values: 0x39 600x80 },
    ]
    promql_expr_test:
      - expr: *fired
        eval_time: 30m
        exp_samples:
          - { labels: '{alertname="SluiceAlarm", severity="page"}', value: 1 }

  - name: the crowd stays too large
    interval: 15s
    input_series: [
      *admin, *consumer, *ingest, *notifier, *backlog, *events,
      { series: 'sluice_requests_total{route="orders", code="queue_full"}', values: 0+900x120 },
      { series: 'sluice_shed_refused_total{priority="token"}', values: 0+900x120 },
    ]
    promql_expr_test:
      - expr: *fired
        eval_time: 30m
        exp_samples:
          - { labels: '{alertname="SluiceQueueFull", severity="warning"}', value: 1 }
          - { labels: '{alertname="SluiceOverloaded", severity="warning"}', value: 1 }

  - name: the notifiers fall behind
    interval: 15s
    input_series: [
      *admin, *consumer, *ingest, *notifier, *backlog, *events,
      { series: 'sluice_events_oldest_seconds', values: 0+15x120 },
    ]
    promql_expr_test:
      - expr: *fired
        eval_time: 30m
        exp_samples:
          - { labels: '{alertname="SluiceEventsLate", severity="warning"}', value: 1 }

  - name: one endpoint is down, and another refuses an event for good
    interval: 15s
    input_series: [
      *admin, *consumer, *ingest, *notifier, *backlog, *events,
      { series: 'sluice_webhook_breaker_open{webhook="down"}', values: 1x120 },
      { series: 'sluice_webhook_gave_up{webhook="picky"}', values: 1x120 },
    ]
    promql_expr_test:
      - expr: *fired
        eval_time: 30m
        exp_samples:
          - { labels: '{alertname="SluiceWebhookFailing", severity="warning", webhook="down"}', value: 1 }
          - { labels: '{alertname="SluiceWebhookGaveUp", severity="warning", webhook="picky"}', value: 1 }

  - name: one replica is gone, and another keeps restarting
    interval: 15s
    input_series: [
      *admin, *consumer, *ingest, *notifier, *backlog, *events,
      { series: 'up{job="sluice", instance="a"}', values: 0x120 },
      { series: 'process_start_time_seconds{job="sluice", instance="b"}', values: 0+15x120 },
    ]
    promql_expr_test:
      - expr: *fired
        eval_time: 30m
        exp_samples:
          - { labels: '{alertname="SluiceProcessUnwell", severity="warning", instance="a"}', value: 1 }
          - { labels: '{alertname="SluiceProcessUnwell", severity="warning", instance="b"}', value: 1 }

  - name: the autoscaler sees a backlog once, and only while more consumers could help
    interval: 15s
    input_series:
      - { series: 'sluice_backlog{instance="a"}', values: 700x3 stale }
      - { series: 'sluice_backlog{instance="b"}', values: 700x3 stale }
      - { series: 'sluice_drain_rate', values: 0 1000 0 0 0 }
      - { series: 'sluice_drain_paused', values: 0 0 1 0 0 }
      - { series: 'sluice_breaker_open{store="postgres"}', values: 0 0 0 1 0 }
    promql_expr_test:
      - { expr: &scalable sum(sluice:scalable_backlog), eval_time: 0s, exp_samples: [{ value: 700 }] }
      - { expr: *scalable, eval_time: 15s, exp_samples: [{ value: 0 }] }
      - { expr: *scalable, eval_time: 30s, exp_samples: [{ value: 0 }] }
      - { expr: *scalable, eval_time: 45s, exp_samples: [{ value: 0 }] }
      - { expr: *scalable, eval_time: 1m, exp_samples: [] }
