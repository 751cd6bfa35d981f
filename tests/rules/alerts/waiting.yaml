# For tests/rules/promtool.rs. A test with no exp_alerts expects silence.
tests:
  - name: executors pending for two reasons raise one alert
    input_series:
      - series: throttlescope_application_oldest_pending_timestamp_seconds{namespace="etl",application_id="a1",application_name="wc",application_run="r1"}
        values: 0x30 stale
      - series: throttlescope_application_pending_executors{namespace="etl",application_id="a1",application_name="wc",application_run="r1",reason="insufficient_cpu",scheduler="yunikorn",advice="Add nodes."}
        values: 3x30 stale
      - series: throttlescope_application_pending_executors{namespace="etl",application_id="a1",application_name="wc",application_run="r1",reason="queue_quota",scheduler="yunikorn",queue="root.etl",advice="Raise its quota."}
        values: 20x30 stale
    alert_rule_test:
      - {eval_time: 4m, alertname: ThrottlescopeExecutorsPending}
      - eval_time: 5m
        alertname: ThrottlescopeExecutorsPending
        exp_alerts:
          - exp_labels: {severity: warning, namespace: etl, application_id: a1, application_name: wc, application_run: r1}
            exp_annotations:
              summary: A Spark application's executors are stuck pending.
              runbook_url: docs/runbook.md#throttlescopeexecutorspending
              description: >-
                etl/wc has waited 300 s for an executor. 3 pending for insufficient_cpu. Add nodes. 20 pending for
                queue_quota in the queue root.etl. Raise its quota.
      - {eval_time: 8m, alertname: ThrottlescopeExecutorsPending}

  - name: something is always pending, but never for long
    input_series:
      - series: throttlescope_application_oldest_pending_timestamp_seconds{namespace="etl",application_id="a1",application_name="wc",application_run="r1"}
        values: 0+15x40
    alert_rule_test:
      - {eval_time: 10m, alertname: ThrottlescopeExecutorsPending}

  - name: a driver whose executors are refused
    input_series:
      - series: throttlescope_application_without_executors_since_timestamp_seconds{namespace="etl",application_id="a1",application_name="wc",application_run="r1"}
        values: '0x40'
      - series: throttlescope_application_executors_started_total{namespace="etl",application_id="a1",application_name="wc",application_run="r1"}
        values: '0x40'
    alert_rule_test:
      - {eval_time: 3m, alertname: ThrottlescopeDriverWithoutExecutors}
      - eval_time: 4m
        alertname: ThrottlescopeDriverWithoutExecutors
        exp_alerts:
          - exp_labels: {severity: warning, namespace: etl, application_id: a1, application_name: wc, application_run: r1}
            exp_annotations:
              summary: A Spark driver runs, but no executor pod exists.
              runbook_url: docs/runbook.md#throttlescopedriverwithoutexecutors
              description: >-
                etl/wc has had no executor pod for 240 s. A LimitRange or ResourceQuota may be refusing them. Run
                "throttlescope check --namespace etl" on its manifest to see which setting to change.

  - name: a driver that scaled to zero gets longer
    input_series:
      - series: throttlescope_application_without_executors_since_timestamp_seconds{namespace="etl",application_id="a1",application_name="wc",application_run="r1"}
        values: '0x130'
      - series: throttlescope_application_executors_started_total{namespace="etl",application_id="a1",application_name="wc",application_run="r1"}
        values: 4x130
    alert_rule_test:
      - {eval_time: 30m, alertname: ThrottlescopeDriverWithoutExecutors}
      - eval_time: 32m
        alertname: ThrottlescopeDriverWithoutExecutors
        exp_alerts:
          - exp_labels: {severity: warning, namespace: etl, application_id: a1, application_name: wc, application_run: r1}
            exp_annotations:
              summary: A Spark driver runs, but no executor pod exists.
              runbook_url: docs/runbook.md#throttlescopedriverwithoutexecutors
              description: >-
                etl/wc has had no executor pod for 1920 s. A LimitRange or ResourceQuota may be refusing them. Run
                "throttlescope check --namespace etl" on its manifest to see which setting to change.

  - name: only the run that has waited is named, with its team and cluster, unless it is muted
    input_series:
      - series: throttlescope_application_without_executors_since_timestamp_seconds{cluster="eu",namespace="etl",application_id="etl-0",application_run="new",label_team="ads"}
        values: '0x40'
      - series: throttlescope_application_executors_started_total{cluster="eu",namespace="etl",application_id="etl-0",application_run="old"}
        values: 4x40
      - series: throttlescope_application_without_executors_since_timestamp_seconds{application_run="muted"}
        values: '0x40'
      - series: throttlescope_application_oldest_pending_timestamp_seconds{application_run="muted"}
        values: '0x40'
      - series: throttlescope_run_alerts_muted{application_run="muted"}
        values: 1x40
    promql_expr_test:
      - expr: count by (application_run, cluster, label_team) (ALERTS{application_run!=""})
        eval_time: 8m
        exp_samples:
          - {labels: '{application_run="new", cluster="eu", label_team="ads"}', value: 1}
