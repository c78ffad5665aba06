"""Breaks real runs at random moments, with readers attached, and looks for partial or lost results.

python benchmarks/faults.py WORK_DIR [--kills 36] [--interrupts 8] [--full-disks 8] [--seed 0]

Every second fault is aimed at the publish. Exits 1 on any finding. Needs Linux, for prlimit.
"""

import argparse
import json
import multiprocessing
import os
import random
import resource
import signal
import sys
import time
from collections import Counter
from glob import glob
from pathlib import Path
from subprocess import PIPE, Popen

from fault_audit import Audit, idle_reader, polling_reader
from populations import build

from risklist import cli
from risklist.cli.engine import configured_api
from risklist.tasks.runs.server import starting_server

FLOWS = ("train", "score", "plan")
HANG_SECONDS = 600
# The status and words with which each fault must end the command.
ENDINGS = {
    "kill": (-signal.SIGKILL, ""),
    "interrupt": (130, "Interrupted."),
    "full disk": (1, "The disk is full."),
}
# Each run is a process forked with its libraries loaded, so that no fault is spent on imports.
PROCESSES = multiprocessing.get_context("forkserver")
LOADED = [
    "great_expectations",
    *(f"risklist.flows.{n}" for n in ("training", "scoring", "planning")),
]


def command(arguments: list[str], log: Path) -> None:
    # Through a pipe, as to a terminal, so that a full disk does not silence it.
    with log.open("wb") as file:
        copier = Popen(["cat"], stdin=PIPE, stdout=file)
    os.dup2(copier.stdin.fileno(), 1)
    os.dup2(copier.stdin.fileno(), 2)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    sys.argv[1:] = arguments
    cli.main()


class Attempt:
    """One `risklist FLOW`, watched through its staging folder."""

    def __init__(self, study: Path, flow: str) -> None:
        self.staging, self.log = study.with_name("results.duckdb.staging"), study.with_name("log")
        self.flow, self.run_id = flow, None
        self.earlier = {file.name for file in self.staging.glob("study-*/run-*.json")}
        self.process = PROCESSES.Process(target=command, args=([flow, str(study)], self.log))
        self.process.start()

    def has_begun(self) -> bool:
        for file in self.staging.glob("study-*/run-*.json"):
            if file.name not in self.earlier:
                self.run_id = file.stem.removeprefix("run-")
        return self.run_id is not None

    def is_publishing(self) -> bool:
        """Its work is sealed, and it holds the results file or the copy that will replace it."""
        try:
            (sealed,) = self.staging.glob(f"study-*/stage-{self.flow}/sealed.json")
            if json.loads(sealed.read_text())["record"]["run_id"] != self.run_id:
                return False
            files = [os.readlink(fd) for fd in Path(f"/proc/{self.process.pid}/fd").iterdir()]
        except (OSError, ValueError):
            return False
        return any(file.endswith(".duckdb") for file in files) and self.has_publish_folder()

    def has_publish_folder(self) -> bool:
        # Path.glob raises if the folder goes while it looks.
        return bool(glob("publish/*", root_dir=self.staging))

    def wait_until(self, condition) -> float:
        start = time.monotonic()
        while self.process.is_alive() and not condition():
            if time.monotonic() - start > HANG_SECONDS:
                self.process.kill()
                sys.exit(f"{self.flow} hung. Its output is in {self.log}.")
            time.sleep(0.003)
        return time.monotonic() - start

    def strike(self, fault: str) -> bool:
        """Return whether the run was publishing. It is held still for the look and the blow."""
        pid = self.process.pid
        os.kill(pid, signal.SIGSTOP)
        was_publishing = self.is_publishing()
        if fault == "full disk":
            resource.prlimit(pid, resource.RLIMIT_FSIZE, (0, 0))
        else:
            os.kill(pid, signal.SIGKILL if fault == "kill" else signal.SIGINT)
        if fault != "kill":
            os.kill(pid, signal.SIGCONT)
        return was_publishing

    def end(self) -> int:
        self.wait_until(lambda: False)
        return self.process.exitcode

    def said(self, words: str) -> bool:
        """Its last words may still be in the pipe."""
        deadline = time.monotonic() + 10
        while words not in self.log.read_text() and time.monotonic() < deadline:
            time.sleep(0.05)
        return words in self.log.read_text()


def undisturbed(study: Path, flow: str, audit: Audit) -> tuple[float, float]:
    """Return how long the run worked, and how long it published."""
    attempt = Attempt(study, flow)
    attempt.wait_until(attempt.has_begun)
    working = attempt.wait_until(attempt.is_publishing)
    publishing = attempt.wait_until(lambda: not attempt.has_publish_folder())
    if attempt.end():
        sys.exit(f"{flow} failed with no fault:\n{attempt.log.read_text()}")
    audit.note(attempt.run_id, finished=True)
    audit.check()
    audit.check_recovery()
    return working, publishing


def disturbed(study: Path, flow: str, audit: Audit, fault: str, aim: bool, delay: float) -> str:
    """Return where the fault struck, or nothing if the run outran it."""
    attempt = Attempt(study, flow)
    attempt.wait_until(attempt.has_begun)
    if aim:
        attempt.wait_until(attempt.is_publishing)
    attempt.process.join(delay)
    try:
        was_publishing = attempt.process.is_alive() and attempt.strike(fault)
    except ProcessLookupError:
        was_publishing = False
    status, (expected, words) = attempt.end(), ENDINGS[fault]
    if status and (status != expected or not attempt.said(words)):
        audit.findings.append(f"{flow} ended with {status} on {fault}:\n{attempt.log.read_text()}")
    audit.note(attempt.run_id, finished=not status)
    return "" if not status else "publishing" if was_publishing else "elsewhere"


def main(args: argparse.Namespace) -> int:
    rng = random.Random(args.seed)
    # Enough cases for every model to show skill, so that each training run changes the champion.
    study = build(args.folder.absolute(), args.rows, 5, '["logistic"]', base=-3.5)
    audit, struck = Audit(study.parent), Counter()
    seconds = {flow: undisturbed(study, flow, audit) for flow in FLOWS}
    wanted = {"kill": args.kills, "interrupt": args.interrupts, "full disk": args.full_disks}
    faults = [(fault, n % 2 == 0) for fault, count in wanted.items() for n in range(count)]
    rng.shuffle(faults)
    for fault, aim in faults:
        flow, reader = rng.choice(FLOWS), rng.choice([idle_reader, polling_reader])
        span, where = seconds[flow][1] if aim else sum(seconds[flow]), ""
        while not where or (aim and where != "publishing"):
            with reader(audit):
                where = disturbed(study, flow, audit, fault, aim, rng.uniform(0, span))
            audit.check()
            span /= 2
            if where:
                struck[fault, where] += 1
                print(f"{fault}: {flow}, {where}, {reader.__name__}", file=sys.stderr)
        # Otherwise the next fault lands on the run that is clearing up after this one.
        if rng.random() < 0.4:
            seconds[flow] = undisturbed(study, flow, audit)
    for flow in FLOWS:
        undisturbed(study, flow, audit)
    audit.check_tidy()
    for fault in wanted:
        during = struck[fault, "publishing"]
        print(f"{fault}: {during + struck[fault, 'elsewhere']} runs, {during} while publishing")
    print(f"looks by readers: {audit.looks}\nfindings: {len(audit.findings)}")
    print(*audit.findings, sep="\n")
    return bool(audit.findings)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("folder", metavar="WORK_DIR", type=Path, help="a new folder")
    defaults = {"kills": 36, "interrupts": 8, "full-disks": 8, "rows": 300_000, "seed": 0}
    for name, default in defaults.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    arguments = parser.parse_args()
    arguments.folder.mkdir(parents=True)
    os.environ["PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL"] = "CRITICAL"
    PROCESSES.set_forkserver_preload(["risklist.cli.running", *LOADED])
    if configured_api():
        sys.exit(main(arguments))
    with starting_server(verbose=False) as address:
        os.environ["PREFECT_API_URL"] = address()
        sys.exit(main(arguments))
