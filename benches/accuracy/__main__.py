"""Measures how well the estimates match paired runs, and writes the results into benches/results/accuracy.md.

Cases that have a recording are only replayed. Recording needs root, a quiet machine and some hours.
"""

import argparse
import contextlib
import itertools
import shutil
import subprocess
import sys
from pathlib import Path

from ..lab import ROOT, cluster
from . import pressure_cases, publish, spark, synthetic, thread_cases
from .case import RECORDINGS, Case, Guest

CASES = thread_cases.CASES + pressure_cases.CASES


def record_in_guest(guest: Guest, cases: list[Case], binary: Path) -> None:
    if any(case.on_a_jvm for case in cases):
        synthetic.compile_java()
    vm = [ROOT / "tests/lab/vm", "-k", guest.kernel, "-c", guest.cpus, "-t", 3600, "-w", RECORDINGS]
    clock = ["-a", "icount"] if guest.counts_instructions else []
    inside = ["/usr/bin/python3", "-m", "benches.accuracy", "--binary", binary, "--in-guest"]
    subprocess.run([*map(str, vm + clock + inside), *(case.path for case in cases)], cwd=ROOT, check=True)


def record(cases: list[Case], binary: Path, in_guest: bool) -> None:
    missing = [case for case in cases if not case.recording.exists()]
    for (group, guest), members in itertools.groupby(missing, lambda case: (case.group, case.guest)):
        (RECORDINGS / group).mkdir(parents=True, exist_ok=True)
        if guest and not in_guest:
            record_in_guest(guest, list(members), binary)
            continue
        with cluster() if group.endswith("spark") else contextlib.nullcontext():
            for case in members:
                print(f"recording {case.path}", flush=True)
                try:
                    (spark.record if case.on_spark else synthetic.record)(case, binary)
                except BaseException:
                    case.recording.unlink(missing_ok=True)
                    raise


def main() -> None:
    parser = argparse.ArgumentParser(prog="python3 -m benches.accuracy", description=__doc__)
    parser.add_argument("only", nargs="*", help="a GROUP or GROUP/CASE; these are printed, and the docs left alone")
    parser.add_argument("--binary", type=Path, default=ROOT / "target/release/throttlescope")
    parser.add_argument("--again", action="store_true", help="record afresh instead of replaying")
    parser.add_argument("--tuning", action="store_true", help="only the cases that may be used for tuning")
    parser.add_argument("--record-only", action="store_true", help="print no results")
    parser.add_argument("--in-guest", action="store_true", help=argparse.SUPPRESS)
    args = parser.parse_args()
    if not args.binary.exists():
        sys.exit(f"{args.binary} does not exist; run `cargo build --release` or give --binary")
    binary = args.binary.resolve()
    if args.in_guest:
        # Waiting for the host's files would move the guest's clock.
        binary = Path(shutil.copy(binary, "/dev/shm"))
    cases = [case for case in CASES if not args.only or {case.group, case.path} & set(args.only)]
    cases = [case for case in cases if case.tuning or not args.tuning]
    if not cases:
        sys.exit("no such group or case; see thread_cases.py and pressure_cases.py")
    if args.again:
        for case in cases:
            case.recording.unlink(missing_ok=True)
    record(cases, binary, args.in_guest)
    if not (args.in_guest or args.record_only):
        publish.results(cases, binary, to_docs=cases == CASES)


main()
