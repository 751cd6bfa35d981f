"""TPC-H and TPC-DS for the job `tpc`: the tables, the queries, and an S3 server that holds the tables too.

The tables come from tpcgen-cli, and the queries' text from the jar of Spark's own tests. Both are kept in the lab.
"""

import contextlib
import os
import signal
import subprocess
import sys
import zipfile
from collections.abc import Iterator
from pathlib import Path

from .lab import CLUSTER, LAB, ROOT

# Pods see this directory as /jobs/tpc.
SHARED = LAB / "jobs/tpc"
TOOLS = LAB / "tpc-tools"
SCALE = 0.3
# Tables are split into files of row groups, so that a scan has several tasks.
ROW_GROUP_BYTES = 4_000_000
S3_ADDRESS = "10.88.0.1:9000"
QUERIES_JAR = "org.apache.spark:spark-sql_2.13:4.0.1:jar:tests"
S3_JARS = ("org.apache.hadoop:hadoop-aws:3.4.1", "software.amazon.awssdk:bundle:2.24.6")
COMET_JARS = ("org.apache.datafusion:comet-spark-spark4.0_2.13:1.1.0",)


def class_path(directory: str) -> str:
    return " ".join(f"spark.{role}.extraClassPath=/jobs/tpc/{directory}/*" for role in ("driver", "executor"))


COMET_SETTINGS = (
    f"{class_path('comet')} spark.plugins=org.apache.spark.CometPlugin spark.memory.offHeap.enabled=true"
    " spark.memory.offHeap.size=1g spark.shuffle.manager=org.apache.spark.sql.comet.execution.shuffle.CometShuffleManager"
)


def settings(work: str) -> str:
    """What a job needs of Spark, given its arguments."""
    if not work.startswith("tpc "):
        return ""
    volume = "spark.kubernetes.executor.volumes.hostPath.jobs"
    common = f"{volume}.mount.path=/jobs {volume}.options.path={LAB}/jobs spark.sql.files.maxPartitionBytes=8m"
    s3a = "spark.hadoop.fs.s3a"
    from_s3 = (
        f"{class_path('s3')} {s3a}.endpoint=http://{S3_ADDRESS} {s3a}.endpoint.region=us-east-1"
        f" {s3a}.path.style.access=true"
        f" {s3a}.aws.credentials.provider=org.apache.hadoop.fs.s3a.AnonymousAWSCredentialsProvider"
    )
    return f"{common} {from_s3}" if " s3 " in work else common


@contextlib.contextmanager
def made(directory: Path) -> Iterator[Path]:
    """Gives a directory to fill, which gets its name only once it is complete."""
    unfinished = directory.with_suffix(".part")
    unfinished.mkdir(parents=True, exist_ok=True)
    yield unfinished
    unfinished.rename(directory)


def download_jars(directory: Path, artifacts: tuple[str, ...]) -> None:
    if not directory.exists():
        with made(directory) as unfinished:
            for artifact in artifacts:
                flags = [
                    f"-Dartifact={artifact}",
                    f"-DoutputDirectory={unfinished}",
                    f"-Dmaven.repo.local={TOOLS}/maven",
                ]
                goal = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy"
                subprocess.run(["mvn", "--quiet", "--batch-mode", *flags, goal], check=True)


def generate(suite: str, directory: Path) -> None:
    if not (TOOLS / "python").exists():
        pip = [sys.executable, "-m", "pip", "install", "--quiet", f"--target={TOOLS}/python"]
        subprocess.run([*pip, "tpcgen-cli==4.0.0"], check=True)
    flags = [f"--scale-factor={SCALE}", f"--row-group-bytes={ROW_GROUP_BYTES}", f"--output-dir={directory}/tables"]
    subprocess.run([TOOLS / "python/bin/tpcgen-cli", suite, "parquet", *flags], check=True)
    download_jars(TOOLS / "queries", (QUERIES_JAR,))
    (directory / "queries").mkdir(exist_ok=True)
    with zipfile.ZipFile(next((TOOLS / "queries").iterdir())) as jar:
        for query in zipfile.Path(jar, f"{suite}/").iterdir():
            (directory / "queries" / query.name).write_text(query.read_text())


def install() -> None:
    """Needs Maven and micromamba, and about 2 GB of disk."""
    for suite in ("tpch", "tpcds"):
        if not (SHARED / suite).exists():
            with made(SHARED / suite) as unfinished:
                generate(suite, unfinished)
    download_jars(SHARED / "s3", S3_JARS)
    download_jars(SHARED / "comet", COMET_JARS)
    if not (TOOLS / "conda/bin/weed").exists():
        subprocess.run(
            ["micromamba", "create", "-qy", "-p", TOOLS / "conda", "-c", "conda-forge", "seaweedfs"], check=True
        )


@contextlib.contextmanager
def prepared(work: str) -> Iterator[None]:
    """Provides what a job with these arguments reads. The lab's cluster must be up."""
    if work.startswith("tpc "):
        install()
    if " s3 " not in work:
        yield
        return
    suite = work.split()[1]
    server = [
        "python3",
        "-m",
        "benches.s3",
        str(TOOLS / "conda/bin/weed"),
        S3_ADDRESS,
        suite,
        f"{SHARED}/{suite}/tables",
    ]
    with subprocess.Popen([CLUSTER, "exec", *server], cwd=ROOT, stdout=subprocess.PIPE, process_group=0) as process:
        try:
            if not (process.stdout and process.stdout.readline()):
                raise SystemExit("the S3 server did not start")
            yield
        finally:
            os.killpg(process.pid, signal.SIGTERM)
