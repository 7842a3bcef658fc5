# Prometheus alert rules. They follow the list of problems that /_health_report, explain and the page show.
# docs/monitoring.md says what each code means.
groups:
  - name: wasmpipe
    rules:
      # A process that has died reports nothing, so this finds the targets that were wasmpipe within the last day.
      - alert: WasmpipeDown
        expr: up == 0 and on (job, instance) last_over_time(wasmpipe_build_info[1d])
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: wasmpipe on {{ $labels.instance }} does not answer.

      # A loss stays on the list for 15 minutes. increase() would miss the first one, whose counter is new.
      - alert: WasmpipeLosingData
        expr: wasmpipe_lost_total and on (job, instance, pipeline, plugin, code) wasmpipe_problem
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.code }} on {{ $labels.instance }}: {{ $value }} {{ $labels.unit }} so far."
          description: "'wasmpipe explain' gives the cause, and what to do."

      - alert: WasmpipeStalled
        expr: wasmpipe_problem{status="red"} unless on (job, instance, pipeline, plugin, code) wasmpipe_lost_total
        for: 1m
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.code }} on {{ $labels.instance }}."
          description: "'wasmpipe explain' gives the cause, and what to do."

      - alert: WasmpipeProblem
        expr: wasmpipe_problem{status="yellow"} unless on (job, instance, pipeline, plugin, code) wasmpipe_lost_total
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.code }} on {{ $labels.instance }}."
          description: "'wasmpipe explain' gives the cause, and what to do."

      - alert: WasmpipeRestarting
        expr: changes(process_start_time_seconds[15m]) >= 3 and on (job, instance) wasmpipe_build_info
        labels:
          severity: warning
        annotations:
          summary: wasmpipe on {{ $labels.instance }} has restarted {{ $value }} times in 15 minutes.
