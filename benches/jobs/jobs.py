"""The Spark jobs of the benchmarks. The first argument chooses one. All but `tpc` make their own input."""

import re
import sys
from collections.abc import Callable
from pathlib import Path

from pyspark.sql import SparkSession


def wordcount(spark: SparkSession, line_count: int = 500_000) -> None:
    words = "transform(sequence(1, 12), i -> conv(pmod(xxhash64(id, i), 20000), 10, 36))"
    lines = spark.range(0, line_count, 1, 8).selectExpr(f"concat_ws(' ', {words}) AS line")
    counts = lines.selectExpr("explode(split(line, ' ')) AS word").groupBy("word").count()
    print(counts.orderBy("count", ascending=False).take(3))


def long_wordcount(spark: SparkSession) -> None:
    """Loses enough under a limit for the alerts' default thresholds."""
    wordcount(spark, 16_000_000)


def join(spark: SparkSession) -> None:
    orders = spark.range(0, 2_000_000, 1, 8).selectExpr("pmod(hash(id), 500000) AS customer", "id % 97 AS amount")
    customers = spark.range(0, 500_000, 1, 4).selectExpr("id AS customer", "id % 50 AS region")
    print(orders.hint("merge").join(customers, "customer").groupBy("region").sum("amount").take(3))


def garbage(spark: SparkSession) -> None:
    """Keeps many small objects alive until each task ends, so that collections have to copy them."""
    rows = spark.range(0, 2_400_000, 1, 4).selectExpr("id % 64 AS key", "concat('value-', id) AS value")
    print(rows.groupBy("key").agg({"value": "collect_set"}).toDF("key", "all").selectExpr("sum(size(all))").collect())


def udf(spark: SparkSession) -> None:
    spark.udf.register("digits", lambda number: sum(int(digit) for digit in str(number**5)), "long")
    print(spark.range(0, 600_000, 1, 8).selectExpr("sum(digits(id))").collect())


def skew(spark: SparkSession) -> None:
    """One of four tasks has nearly all the rows, so one executor works on while the other idles."""
    rows = spark.range(0, 4, 1, 4).selectExpr("explode(sequence(1, if(id = 0, 3000, 200))) AS a")
    pairs = rows.selectExpr("a", "explode(sequence(1, 1500)) AS b")
    print(pairs.selectExpr("max(sha2(concat(a, '-', b), 256))").collect())


def sort(spark: SparkSession) -> None:
    rows = spark.range(0, 1_200_000, 1, 8).selectExpr("md5(cast(id AS string)) AS key", "id")
    rows.orderBy("key").write.format("noop").mode("overwrite").save()


def window(spark: SparkSession) -> None:
    rows = spark.range(0, 900_000, 1, 9).selectExpr("pmod(hash(id), 5000) AS account", "id", "id % 89 AS amount")
    balances = rows.selectExpr("sum(amount) OVER (PARTITION BY account ORDER BY id) AS balance")
    print(balances.selectExpr("max(balance)").collect())


def fetch(spark: SparkSession) -> None:
    """Each task waits 10 to 50 ms for a block, as it would for object storage, and then works through its rows."""
    wait = "reflect('java.lang.Thread', 'sleep', 10 + pmod(xxhash64(id), 41)) AS reply"
    rows = spark.range(0, 800, 1, 8).selectExpr("id", wait).selectExpr("*", "explode(sequence(1, 10000)) AS row")
    print(rows.selectExpr("max(sha2(concat(reply, id, '-', row), 256))").collect())


def lookup(spark: SparkSession) -> None:
    """Each row waits 10 to 50 ms for a service, and needs little else."""
    wait = "reflect('java.lang.Thread', 'sleep', 10 + pmod(xxhash64(id), 41)) AS reply"
    print(spark.range(0, 1600, 1, 8).selectExpr("id", wait).selectExpr("max(sha2(concat(reply, id), 256))").collect())


def scan(spark: SparkSession) -> None:
    """Each task waits 50 to 150 ms for a page of a slow database, and then works through its rows."""
    wait = "reflect('java.lang.Thread', 'sleep', 50 + pmod(xxhash64(id), 101)) AS reply"
    rows = spark.range(0, 400, 1, 4).selectExpr("id", wait).selectExpr("*", "explode(sequence(1, 10000)) AS row")
    print(rows.selectExpr("max(md5(concat(reply, id, '-', row)))").collect())


def enrich(spark: SparkSession) -> None:
    """Calls a slow service for two minutes, and works through each reply."""
    wait = "reflect('java.lang.Thread', 'sleep', 50 + pmod(xxhash64(id), 101)) AS reply"
    rows = spark.range(0, 1700, 1, 4).selectExpr("id", wait).selectExpr("*", "explode(sequence(1, 20000)) AS row")
    print(rows.selectExpr("max(md5(concat(reply, id, '-', row)))").collect())


def steady(spark: SparkSession) -> None:
    """Runs the same code for long enough that the JIT compiler comes to rest."""
    rows = spark.range(0, 32_000_000, 1, 40).selectExpr("md5(cast(id AS string)) AS key")
    print(rows.selectExpr("substr(key, 1, 3) AS prefix").groupBy("prefix").count().agg({"count": "max"}).collect())


def pywords(spark: SparkSession) -> None:
    """A word count that is all Python, with the RDD interface."""
    lines = spark.sparkContext.range(0, 500_000, 1, 8).map(lambda n: " ".join(f"w{n * i % 9973}" for i in range(1, 13)))
    counts = lines.flatMap(str.split).map(lambda word: (word, 1)).reduceByKey(lambda a, b: a + b)
    print(counts.values().max())


def queries(spark: SparkSession) -> None:
    """A dozen small reports in turn, so that the driver's planning and the executors' stages alternate."""
    orders = spark.range(0, 400_000, 1, 4).selectExpr("pmod(hash(id), 20000) AS customer", "id % 97 AS amount", "id")
    customers = spark.range(0, 20_000, 1, 2).selectExpr("id AS customer", "id % 25 AS nation")
    nations = spark.range(0, 25, 1, 1).selectExpr("id AS nation", "id % 5 AS region")
    for number in range(12):
        chosen = orders.where(f"id % {number + 2} = 0").join(customers, "customer").join(nations, "nation")
        key = ("region", "nation", "amount")[number % 3]
        print(chosen.groupBy(key).agg({"id": ("max", "avg")[number % 2], "customer": "sum"}).orderBy(key).take(1))


def tpc(spark: SparkSession) -> None:
    """The further arguments are `tpch` or `tpcds`, `disk` or `s3`, and the queries. benches/tpc.py makes the input."""
    suite, storage, *names = sys.argv[2:]
    directory = Path("/jobs/tpc") / suite
    texts = {name: (directory / "queries" / f"{name}.sql").read_text() for name in names}
    words = set(re.findall(r"\w+", " ".join(texts.values())))
    for table in sorted(path for path in (directory / "tables").iterdir() if path.stem in words):
        address = f"s3a://{suite}/{table.name}" if storage == "s3" else f"file://{table}"
        spark.read.parquet(address).createOrReplaceTempView(table.stem)
    for name, text in texts.items():
        spark.sparkContext.setJobDescription(f"{suite} {name}")
        print(name, len(spark.sql(text).collect()))


JOBS: dict[str, Callable[[SparkSession], None]] = {
    job.__name__: job
    for job in (
        wordcount,
        long_wordcount,
        join,
        garbage,
        udf,
        skew,
        sort,
        window,
        fetch,
        lookup,
        scan,
        enrich,
        steady,
        pywords,
        queries,
        tpc,
    )
}

if __name__ == "__main__":
    session = SparkSession.builder.config("spark.sql.shuffle.partitions", 8).getOrCreate()
    JOBS[sys.argv[1]](session)
    session.stop()
