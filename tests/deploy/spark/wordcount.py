"""Counts the words of a generated text. Python workers write it and the JVM counts it, so both use CPU."""

import random
from collections.abc import Iterator

from pyspark.sql import SparkSession
from pyspark.sql import functions as sql

PARTITIONS = 8
LINES = 30_000
WORDS_PER_LINE = 100


def lines(seed: int) -> Iterator[tuple[str]]:
    vocabulary = [f"word{number}" for number in range(20_000)]
    generator = random.Random(seed)
    for _ in range(LINES):
        yield (" ".join(generator.choices(vocabulary, k=WORDS_PER_LINE)),)


spark = SparkSession.builder.config("spark.sql.shuffle.partitions", PARTITIONS).getOrCreate()
text = spark.createDataFrame(
    spark.sparkContext.parallelize(range(PARTITIONS), PARTITIONS).flatMap(lines), "line string"
)
counts = text.select(sql.explode(sql.split("line", " ")).alias("word")).groupBy("word").count()
(total,) = counts.agg(sql.sum("count")).collect()[0]
assert total == PARTITIONS * LINES * WORDS_PER_LINE, total
spark.stop()
