# For tests/rules/promtool.rs. A test with no exp_alerts expects silence.
tests:
  - name: two throttled executors raise one alert, three minutes into the job, and it ends after the job
    parts:
      - {limit_source: spec, rates: {limit: 0.5}, end: 480}
      - {limit_source: spec, rates: {limit: 0.5}, end: 480}
    alert_rule_test:
      - {eval_time: 2m, alertname: ThrottlescopeSlowedByLimit}
      - eval_time: 3m
        alertname: ThrottlescopeSlowedByLimit
        exp_alerts:
          - exp_labels: {severity: warning, manager: kubernetes, namespace: etl, application_id: a1, application_name: wc, application_run: r1, job_name: wc}
            exp_annotations:
              summary: A Spark application is slowed by its executors' CPU limit.
              runbook_url: docs/runbook.md#throttlescopeslowedbylimit
              description: >-
                etl/wc lost 30 s in the last 5 minutes to its executors' CPU limit.
      - eval_time: 8m
        alertname: ThrottlescopeSlowedByLimit
        exp_alerts:
          - exp_labels: {severity: warning, manager: kubernetes, namespace: etl, application_id: a1, application_name: wc, application_run: r1, job_name: wc}
            exp_annotations:
              summary: A Spark application is slowed by its executors' CPU limit.
              runbook_url: docs/runbook.md#throttlescopeslowedbylimit
              description: >-
                etl/wc lost 150 s in the last 5 minutes to its executors' CPU limit.
      - {eval_time: 8m, alertname: ThrottlescopeSlowedByLimitRange}
      - {eval_time: 8m, alertname: ThrottlescopeDriverThrottled}
      - {eval_time: 8m, alertname: ThrottlescopeStarvedByNeighbours}
      - {eval_time: 16m, alertname: ThrottlescopeSlowedByLimit}

  - name: every period is throttled, but almost no time is lost
    parts:
      - {limit_source: spec, rates: {limit: 0.02}}
    alert_rule_test:
      - {eval_time: 9m, alertname: ThrottlescopeSlowedByLimit}
      - {eval_time: 9m, alertname: ThrottlescopeSlowedByLimitRange}
      - {eval_time: 9m, alertname: ThrottlescopeDriverThrottled}
      - {eval_time: 9m, alertname: ThrottlescopeStarvedByNeighbours}

  - name: a slowdown under the threshold loses more than the minimum, in silence
    parts:
      - {limit_source: spec, rates: {limit: 0.1667}}
    alert_rule_test:
      - {eval_time: 9m, alertname: ThrottlescopeSlowedByLimit}
      - {eval_time: 9m, alertname: ThrottlescopeSlowedByLimitRange}
      - {eval_time: 9m, alertname: ThrottlescopeDriverThrottled}
      - {eval_time: 9m, alertname: ThrottlescopeStarvedByNeighbours}

  - name: a throttled start-up is not worth waking for
    parts:
      - {limit_source: spec, rates_until: 30, rates: {limit: 0.8}}
    alert_rule_test:
      - {eval_time: 3m, alertname: ThrottlescopeSlowedByLimit}
      - {eval_time: 5m, alertname: ThrottlescopeSlowedByLimit}

  - name: raising the limit of a running pod ends the alert
    parts:
      - {limit_source: spec, rates: {limit: 0.5}, rates_until: 180}
    alert_rule_test:
      - eval_time: 5m
        alertname: ThrottlescopeSlowedByLimit
        exp_alerts:
          - exp_labels: {severity: warning, manager: kubernetes, namespace: etl, application_id: a1, application_name: wc, application_run: r1, job_name: wc}
            exp_annotations:
              summary: A Spark application is slowed by its executors' CPU limit.
              runbook_url: docs/runbook.md#throttlescopeslowedbylimit
              description: >-
                etl/wc lost 90 s in the last 5 minutes to its executors' CPU limit.
      - {eval_time: 9m, alertname: ThrottlescopeSlowedByLimit}

  - name: the alert holds across a restart of the agent
    parts:
      - {limit_source: spec, rates: {limit: 0.5}, labels: {node: n1}, until: 195}
      - {limit_source: spec, rates: {limit: 0.5}, labels: {node: n1}, from: 210}
    alert_rule_test:
      - eval_time: 6m
        alertname: ThrottlescopeSlowedByLimit
        exp_alerts:
          - exp_labels: {severity: warning, manager: kubernetes, namespace: etl, application_id: a1, application_name: wc, application_run: r1, job_name: wc}
            exp_annotations:
              summary: A Spark application is slowed by its executors' CPU limit.
              runbook_url: docs/runbook.md#throttlescopeslowedbylimit
              description: >-
                etl/wc lost 105 s in the last 5 minutes to its executors' CPU limit.

  - name: an unbounded job is silent, whatever a limit would cost it
    parts:
      - {limit_source: none, rates: {limit: 0, capped: 0.5}}
    alert_rule_test:
      - {eval_time: 9m, alertname: ThrottlescopeSlowedByLimit}
      - {eval_time: 9m, alertname: ThrottlescopeSlowedByLimitRange}
      - {eval_time: 9m, alertname: ThrottlescopeDriverThrottled}
      - {eval_time: 9m, alertname: ThrottlescopeStarvedByNeighbours}

  - name: a LimitRange's limit raises its own alert alone, with advice for each role that it slows
    parts:
      - {limit_source: limitrange, rates: {limit: 0.5}, gauges: {'advice_cores{cause="limit",limit_source="limitrange",setting="executor.limit",explanation="Why."}': 2}}
      - {limit_source: limitrange, labels: {role: driver}, rates: {limit: 0}}
    alert_rule_test:
      - eval_time: 4m
        alertname: ThrottlescopeSlowedByLimitRange
        exp_alerts:
          - exp_labels: {severity: warning, manager: kubernetes, namespace: etl, application_id: a1, application_name: wc, application_run: r1, job_name: wc}
            exp_annotations:
              summary: A LimitRange gave a Spark application a CPU limit that slows it.
              runbook_url: docs/runbook.md#throttlescopeslowedbylimitrange
              description: >-
                etl/wc lost 60 s in the last 5 minutes to a CPU limit that it did not ask for. Set executor.limit=2.
                Why.
      - {eval_time: 9m, alertname: ThrottlescopeSlowedByLimit}
      - {eval_time: 9m, alertname: ThrottlescopeDriverThrottled}
      - {eval_time: 9m, alertname: ThrottlescopeStarvedByNeighbours}

  - name: a LimitRange's limit that does not hurt is silent
    parts:
      - {limit_source: limitrange, rates: {limit: 0.0333}}
    alert_rule_test:
      - {eval_time: 9m, alertname: ThrottlescopeSlowedByLimit}
      - {eval_time: 9m, alertname: ThrottlescopeSlowedByLimitRange}
      - {eval_time: 9m, alertname: ThrottlescopeDriverThrottled}
      - {eval_time: 9m, alertname: ThrottlescopeStarvedByNeighbours}

  - name: a throttled driver is not blamed on the executors that wait for it
    parts:
      - {limit_source: spec, rates: {limit: 0.5}, labels: {role: driver}, gauges: {'advice_cores{cause="limit",limit_source="spec",setting="driver.limit",explanation="Why."}': 1.5}}
      - {limit_source: spec, busy: 0.001, rates: {limit: 0}}
    alert_rule_test:
      - eval_time: 4m
        alertname: ThrottlescopeDriverThrottled
        exp_alerts:
          - exp_labels: {severity: warning, manager: kubernetes, namespace: etl, application_id: a1, application_name: wc, application_run: r1, job_name: wc}
            exp_annotations:
              summary: A Spark driver is slowed by its CPU limit.
              runbook_url: docs/runbook.md#throttlescopedriverthrottled
              description: >-
                etl/wc lost 60 s in the last 5 minutes to its driver's CPU limit. Set driver.limit=1.5. Why.
      - {eval_time: 9m, alertname: ThrottlescopeSlowedByLimit}
      - {eval_time: 9m, alertname: ThrottlescopeSlowedByLimitRange}
      - {eval_time: 9m, alertname: ThrottlescopeStarvedByNeighbours}

  - name: a throttled driver that holds no executor up is silent
    parts:
      - {limit_source: spec, rates: {limit: 0.5}, labels: {role: driver}}
      - {limit_source: spec, rates: {limit: 0}}
    alert_rule_test:
      - {eval_time: 9m, alertname: ThrottlescopeSlowedByLimit}
      - {eval_time: 9m, alertname: ThrottlescopeSlowedByLimitRange}
      - {eval_time: 9m, alertname: ThrottlescopeDriverThrottled}
      - {eval_time: 9m, alertname: ThrottlescopeStarvedByNeighbours}
