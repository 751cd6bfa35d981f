# For tests/rules/promtool.rs, with the rules that the chart renders from custom-values.yaml.
tests:
  - name: lower thresholds fire sooner, and a disabled alert hides no other
    parts:
      - {limit_source: limitrange, rates: {limit: 0.1333}}
    promql_expr_test:
      - {expr: ALERTS, eval_time: 2m}
      - expr: count by (alertname, alertstate, severity, team) (ALERTS)
        eval_time: 3m
        exp_samples: &firing
          - {labels: '{alertname="ThrottlescopeSlowedByLimit", alertstate="firing", severity="critical", team="data"}', value: 1}
      - expr: count by (alertname, alertstate, severity, team) (ALERTS)
        eval_time: 5m
        exp_samples: *firing

  - name: the job pattern and the runbook's address are the user's
    input_series:
      - {series: 'up{job="spark.cpu",instance="n1"}', values: '0x8'}
      - {series: 'up{job="spark-cpu",instance="n2"}', values: '0x8'}
    alert_rule_test:
      - eval_time: 1m
        alertname: ThrottlescopeAgentDown
        exp_alerts:
          - exp_labels: {severity: warning, team: data, job: spark.cpu, instance: n1}
            exp_annotations:
              summary: A throttlescope target cannot be scraped.
              runbook_url: https://wiki.example/runbook#throttlescopeagentdown
              description: >-
                spark.cpu on n1 does not answer, so time lost there goes unreported. Read its pod's log, and the error
                on Prometheus' targets page.
