"""Works on its driver for a fixed CPU time while its executor idles, as a job that plans a large query does."""

import time

from pyspark.sql import SparkSession

PLANNING_CPU_SECONDS = 20

spark = SparkSession.builder.getOrCreate()
spark.sparkContext.range(2).count()
done_cpu_seconds = time.process_time() + PLANNING_CPU_SECONDS
while time.process_time() < done_cpu_seconds:
    sum(range(100_000))
spark.stop()
