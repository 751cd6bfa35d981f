# How the alerts print the agents' advice, for tests/rules/promtool.rs. src/advice/alert.rs tests the advice itself.
tests:
  - name: the limit is the highest that a node needs, and the request one that fits the fullest
    parts:
      - {limit_source: spec, rates: {limit: 0.5, contention: 0.3}, gauges: {'advice_cores{cause="limit",limit_source="spec",setting="limit.cores",explanation="Why."}': 1.8, 'advice_cores{cause="neighbours",limit_source="spec",setting="request.cores",explanation="Why."}': 2}}
      - {limit_source: spec, rates: {limit: 0.5, contention: 0.3}, gauges: {'advice_cores{cause="limit",limit_source="spec",setting="limit.cores",explanation="Why."}': 2.1, 'advice_cores{cause="neighbours",limit_source="spec",setting="request.cores",explanation="Why."}': 1.4}}
    alert_rule_test:
      - eval_time: 5m
        alertname: ThrottlescopeSlowedByLimit
        exp_alerts:
          - exp_labels: {severity: warning, manager: kubernetes, namespace: etl, application_id: a1, application_name: wc, application_run: r1, job_name: wc}
            exp_annotations:
              summary: A Spark application is slowed by its executors' CPU limit.
              runbook_url: docs/runbook.md#throttlescopeslowedbylimit
              description: >-
                etl/wc lost 90 s in the last 5 minutes to its executors' CPU limit. Set limit.cores=2.1. Why.
      - eval_time: 5m
        alertname: ThrottlescopeStarvedByNeighbours
        exp_alerts:
          - exp_labels: {severity: warning, manager: kubernetes, namespace: etl, application_id: a1, application_name: wc, application_run: r1, job_name: wc}
            exp_annotations:
              summary: A Spark application waits for CPU on busy nodes.
              runbook_url: docs/runbook.md#throttlescopestarvedbyneighbours
              description: >-
                etl/wc lost 54 s in the last 5 minutes to other work on its nodes. Set request.cores=1.4. Why.

  - name: a remedy that takes no cores is printed as it is, and a run on YARN has no namespace
    parts:
      - {limit_source: yarn, labels: {manager: yarn, namespace: ""}, rates: {limit: 0.5}, gauges: {'advice_cores{cause="limit",limit_source="yarn",setting="",explanation="Leave strict mode."}': 1}}
    alert_rule_test:
      - eval_time: 5m
        alertname: ThrottlescopeSlowedByLimit
        exp_alerts:
          - exp_labels: {severity: warning, manager: yarn, application_id: a1, application_name: wc, application_run: r1, job_name: wc}
            exp_annotations:
              summary: A Spark application is slowed by its executors' CPU limit.
              runbook_url: docs/runbook.md#throttlescopeslowedbylimit
              description: >-
                wc lost 90 s in the last 5 minutes to its executors' CPU limit. Leave strict mode.

  - name: a loss is an upper bound if it is one on any node
    parts:
      - {limit_source: spec, rates: {limit: 0.5}, gauges: {limit_delay_is_upper_bound: 0}}
      - {limit_source: spec, rates: {limit: 0.5}, gauges: {limit_delay_is_upper_bound: 1}}
    alert_rule_test:
      - eval_time: 5m
        alertname: ThrottlescopeSlowedByLimit
        exp_alerts:
          - exp_labels: {severity: warning, manager: kubernetes, namespace: etl, application_id: a1, application_name: wc, application_run: r1, job_name: wc}
            exp_annotations:
              summary: A Spark application is slowed by its executors' CPU limit.
              runbook_url: docs/runbook.md#throttlescopeslowedbylimit
              description: >-
                etl/wc lost up to 90 s in the last 5 minutes to its executors' CPU limit.

  - name: a run with the same id in another cluster neither mutes nor advises this one
    parts:
      - {limit_source: spec, rates: {limit: 0.5}, gauges: {'advice_cores{cause="limit",limit_source="spec",setting="limit.cores",explanation="Why."}': 2}}
      - {limit_source: spec, rates: {limit: 0.5}, labels: {cluster: us}, gauges: {alerts_muted: 1, 'advice_cores{cause="limit",limit_source="spec",setting="limit.cores",explanation="Why."}': 9}}
    alert_rule_test:
      - eval_time: 5m
        alertname: ThrottlescopeSlowedByLimit
        exp_alerts:
          - exp_labels: {severity: warning, manager: kubernetes, namespace: etl, application_id: a1, application_name: wc, application_run: r1, job_name: wc}
            exp_annotations:
              summary: A Spark application is slowed by its executors' CPU limit.
              runbook_url: docs/runbook.md#throttlescopeslowedbylimit
              description: >-
                etl/wc lost 90 s in the last 5 minutes to its executors' CPU limit. Set limit.cores=2. Why.

  - name: a run whose series have gone keeps its advice, and the origin of its limit
    parts:
      - {limit_source: limitrange, end: 180, until: 315, rates: {limit: 0.5}, gauges: {'advice_cores{cause="limit",limit_source="limitrange",setting="limit.cores",explanation="Why."}': 2}}
    alert_rule_test:
      - eval_time: 8m
        alertname: ThrottlescopeSlowedByLimitRange
        exp_alerts:
          - exp_labels: {severity: warning, manager: kubernetes, namespace: etl, application_id: a1, application_name: wc, application_run: r1, job_name: wc}
            exp_annotations:
              summary: A LimitRange gave a Spark application a CPU limit that slows it.
              runbook_url: docs/runbook.md#throttlescopeslowedbylimitrange
              description: >-
                etl/wc lost 90 s in the last 5 minutes to a CPU limit that it did not ask for. Set limit.cores=2. Why.
      - {eval_time: 8m, alertname: ThrottlescopeSlowedByLimit}
