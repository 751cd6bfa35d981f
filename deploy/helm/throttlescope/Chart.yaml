apiVersion: v2
name: throttlescope
description: Shows how many seconds a CPU limit costs a Spark application, why, and what to set instead
type: application
version: 0.2.0
appVersion: 0.2.0
kubeVersion: ">=1.25.0-0"
keywords: [spark, cpu, throttling, prometheus, exporter]
