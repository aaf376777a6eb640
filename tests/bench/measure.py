"""Runs commands and measures them, together with every process that they start."""

import os
import resource
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

SAMPLING_SECONDS = 0.005


@dataclass(frozen=True)
class Run:
    wall: float
    cpu: float
    ended: float  # on the monotonic clock
    said: dict[str, float]  # the lines of a name and a number that it printed
    written: int  # bytes left in the output folder


@dataclass(frozen=True)
class Series:
    runs: list[Run]
    memory: int  # the peak, in bytes

    def median(self, of: Callable[[Run], float]) -> float:
        return statistics.median(of(run) for run in self.runs)

    @property
    def wall(self) -> float:
        return self.median(lambda run: run.wall)

    @property
    def loop(self) -> float:
        return self.median(lambda run: run.said.get("loop", run.wall))

    @property
    def cpu(self) -> float:
        return self.median(lambda run: run.cpu)

    @property
    def written(self) -> float:
        return self.median(lambda run: run.written)


@dataclass(frozen=True)
class Command:
    words: Sequence[str | Path]
    folder: Path  # to run in
    output: Path | None = None  # a folder that is emptied before each run
    statuses: Sequence[int] = (0,)  # those that it may end with

    def start(self) -> "subprocess.Popen[bytes]":
        with open(self.folder / "log", "wb") as log:
            return subprocess.Popen(
                self.words, cwd=self.folder, stdin=subprocess.DEVNULL, stdout=log, stderr=log
            )

    def prepare(self) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        if self.output:
            shutil.rmtree(self.output, ignore_errors=True)
            self.output.mkdir(parents=True)

    def finish(self, process: "subprocess.Popen[bytes]") -> str:
        status = process.wait()
        log = (self.folder / "log").read_text(errors="replace")
        if status not in self.statuses:
            sys.exit(f"bench: {' '.join(map(str, self.words))} gave status {status}:\n{log}")
        return log


def _children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def _numbers_in(log: str) -> dict[str, float]:
    pairs = (line.partition(" ") for line in log.splitlines())
    return {name: float(value) for name, _, value in pairs if name in ("start", "loop", "hash")}


def _size_of(folder: Path | None) -> int:
    files = folder.rglob("*") if folder else []
    return sum(file.stat().st_size for file in files if file.is_file())


def time_once(command: Command) -> Run:
    command.prepare()
    cpu, start = _children_cpu(), time.monotonic()
    log = command.finish(command.start())
    end = time.monotonic()
    return Run(end - start, _children_cpu() - cpu, end, _numbers_in(log), _size_of(command.output))


def _resident_bytes(root: int) -> int:
    """Of a process and its descendants. Pages that they share count for each."""
    family, pages = {root}, 0
    for pid in sorted(int(name) for name in os.listdir("/proc") if name.isdigit()):
        try:
            fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
        except OSError:
            continue
        if pid == root or int(fields[1]) in family:
            family.add(pid)
            pages += int(fields[21])
    return pages * resource.getpagesize()


def peak_memory(command: Command) -> int:
    command.prepare()
    process, peak = command.start(), 0
    while process.poll() is None:
        peak = max(peak, _resident_bytes(process.pid))
        time.sleep(SAMPLING_SECONDS)
    command.finish(process)
    return peak


def compare(commands: Sequence[Command], runs: int) -> list[Series]:
    """Times the commands in turns. Two untimed turns warm the caches and sample memory."""
    for command in commands:
        time_once(command)
    memories = [peak_memory(command) for command in commands]
    turns = [[time_once(command) for command in commands] for _ in range(runs)]
    return [Series([turn[i] for turn in turns], memory) for i, memory in enumerate(memories)]
