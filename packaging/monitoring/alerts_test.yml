# For 'promtool test rules'.
rule_files: [alerts.yml]

tests:
  - name: a target that was wasmpipe stops answering
    interval: 1m
    input_series:
      - { series: 'up{job="logs", instance="a"}', values: 1 1 0x10 }
      - { series: 'wasmpipe_build_info{job="logs", instance="a", version="1"}', values: 1 1 stale }
      - { series: 'up{job="other", instance="b"}', values: 0x12 }
    alert_rule_test:
      - { alertname: WasmpipeDown, eval_time: 3m }
      - alertname: WasmpipeDown
        eval_time: 10m
        exp_alerts:
          - exp_labels: { severity: critical, job: logs, instance: a }
            exp_annotations: { summary: wasmpipe on a does not answer. }

  - name: the first loss alerts at once, and only while it is on the list
    interval: 1m
    input_series:
      - series: 'wasmpipe_lost_total{instance="a", pipeline="web", plugin="search", code="dropped_on_exhausted", unit="events"}'
        values: _ 7x30
      - series: 'wasmpipe_problem{instance="a", pipeline="web", plugin="search", code="dropped_on_exhausted", status="yellow"}'
        values: _ 1x14 stale
    alert_rule_test:
      - alertname: WasmpipeLosingData
        eval_time: 1m
        exp_alerts:
          - exp_labels: { severity: critical, instance: a, pipeline: web, plugin: search, code: dropped_on_exhausted, unit: events }
            exp_annotations:
              summary: "dropped_on_exhausted on a: 7 events so far."
              description: &explain "'wasmpipe explain' gives the cause, and what to do."
      - { alertname: WasmpipeProblem, eval_time: 10m }
      - { alertname: WasmpipeLosingData, eval_time: 17m }

  - name: each lasting problem alerts by itself, and a brief one does not
    interval: 1m
    input_series:
      - { series: 'wasmpipe_problem{instance="a", pipeline="web", plugin="search", code="output_down", status="yellow"}', values: 1x10 stale }
      - { series: 'wasmpipe_problem{instance="a", code="reload_failed", status="yellow"}', values: 1x20 }
      - { series: 'wasmpipe_problem{instance="a", pipeline="web", plugin="s3", code="output_down", status="yellow"}', values: _ _ _ 1 1 stale }
    alert_rule_test:
      - { alertname: WasmpipeProblem, eval_time: 4m }
      - alertname: WasmpipeProblem
        eval_time: 9m
        exp_alerts:
          - exp_labels: { severity: warning, instance: a, pipeline: web, plugin: search, code: output_down, status: yellow }
            exp_annotations: { summary: output_down on a., description: *explain }
          - &reload
            exp_labels: { severity: warning, instance: a, code: reload_failed, status: yellow }
            exp_annotations: { summary: reload_failed on a., description: *explain }
      - { alertname: WasmpipeProblem, eval_time: 12m, exp_alerts: [*reload] }
      - { alertname: WasmpipeStalled, eval_time: 9m }

  - name: a red problem is critical
    interval: 1m
    input_series:
      - { series: 'wasmpipe_problem{instance="a", pipeline="web", code="workers_blocked", status="red"}', values: 1x10 }
    alert_rule_test:
      - alertname: WasmpipeStalled
        eval_time: 1m
        exp_alerts:
          - exp_labels: { severity: critical, instance: a, pipeline: web, code: workers_blocked, status: red }
            exp_annotations: { summary: workers_blocked on a., description: *explain }
      - { alertname: WasmpipeProblem, eval_time: 10m }

  - name: only wasmpipe's restarts count, and one is no alert
    interval: 1m
    input_series:
      - { series: 'process_start_time_seconds{instance="a"}', values: 1 2 3 4 4 }
      - { series: 'process_start_time_seconds{instance="b"}', values: 1 2 2 2 2 }
      - { series: 'process_start_time_seconds{instance="other"}', values: 1 2 3 4 5 }
      - { series: 'wasmpipe_build_info{instance="a"}', values: 1x4 }
      - { series: 'wasmpipe_build_info{instance="b"}', values: 1x4 }
    alert_rule_test:
      - alertname: WasmpipeRestarting
        eval_time: 4m
        exp_alerts:
          - exp_labels: { severity: warning, instance: a }
            exp_annotations: { summary: wasmpipe on a has restarted 3 times in 15 minutes. }
