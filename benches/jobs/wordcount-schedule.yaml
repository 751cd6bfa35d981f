# The walk-through's job. Its one executor runs two tasks at a time, under a limit of one core.
apiVersion: sparkoperator.k8s.io/v1beta2
kind: ScheduledSparkApplication
metadata:
  name: wordcount
  namespace: etl
spec:
  schedule: "@every 2m"
  concurrencyPolicy: Forbid
  successfulRunHistoryLimit: 20
  template:
    type: Python
    mode: cluster
    sparkVersion: 4.0.1
    image: localhost/spark:lab
    mainApplicationFile: local:///jobs/benchmark.py
    arguments: [long_wordcount]
    sparkConf:
      spark.ui.enabled: "false"
      spark.kubernetes.driver.volumes.hostPath.jobs.mount.path: /jobs
      spark.kubernetes.driver.volumes.hostPath.jobs.options.path: $LAB/jobs
    driver:
      coreRequest: 900m
    executor:
      instances: 1
      cores: 2
      coreRequest: "1"
      coreLimit: "1"
      deleteOnTermination: false
