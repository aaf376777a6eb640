#!/usr/bin/env python3
"""Measures what recording, replaying and reading cost, and prints a Markdown table."""

import argparse
import os
import shlex
import subprocess
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from measure import Command, Series, compare, time_once

MIB = 1 << 20
UPLOAD = 64 * MIB
WORKLOADS = Path(__file__).resolve().parent.parent / "corpus" / "workloads"
COLUMNS = ["Work", "Under", "Wall, s", "Ratio", "Loop, s", "Ratio", "CPU, s", "Ratio"]
COLUMNS += ["Memory added, MiB", "Output, MiB", "Figure"]
GROWING = dict.fromkeys(["forwarded_reads", "maps", "programs", "coarse_svm", "fine_svm"], 10_000)
GROWING |= {"unfinished_writes": 40_000, "large_fine_svm": 1_000, "tiles": 2_000}

Words = Sequence[str | Path]
Figure = Callable[[Series, Series], str]


def print_row(work: str, under: str, series: Series, base: Series | None, figure: str) -> None:
    cells = [work, under]
    for name in ("wall", "loop", "cpu"):
        seconds = getattr(series, name)
        cells += [f"{seconds:.3f}", f"{seconds / getattr(base, name):.2f}" if base else ""]
    cells += [f"{(series.memory - (base.memory if base else 0)) / MIB:.0f}"]
    cells += [f"{series.written / MIB:.2f}" if series.written else "", figure]
    print("|", " | ".join(cells), "|", flush=True)


@dataclass(frozen=True)
class Bench:
    build: Path
    scratch: Path
    runs: int
    scale: int
    peer: list[str]

    @property
    def trace(self) -> Path:
        return self.scratch / "traces" / "t.cltape"

    def plain(self, words: Words) -> Command:
        return Command(words, self.scratch / "work")

    def cltape(self, *words: str | Path) -> Command:
        return self.plain([self.build / "bin" / "cltape", *words])

    def load(self, *words: object) -> Words:
        return [self.build / "tests" / "samples" / "loads", *map(str, words)]

    def recorded(self, words: Words, *options: str) -> Command:
        command = self.cltape("record", "-o", self.trace, *options, "--", *words)
        return Command(command.words, command.folder, self.trace.parent)

    def record(self, work: str, words: Words, figure: Figure, replays: bool = False) -> None:
        commands = {"native": self.plain(words), "cltape": self.recorded(words)}
        if self.peer:
            folder = self.scratch / "peer"
            prefixed = ["env", f"HOME={folder}", *self.peer, *words]
            commands["peer"] = Command(prefixed, folder, folder)
        if replays:
            # Each trace has a kernel cache of its own, so a new one would be compiled each time.
            time_once(commands["cltape"])
            kept = self.trace.rename(self.scratch / "replayed.cltape")
            commands["replay"] = self.cltape("replay", kept)
        results = dict(zip(commands, compare(list(commands.values()), self.runs)))
        native = results.pop("native")
        print_row(work, "native", native, None, "")
        for under, series in results.items():
            remark = "" if under == "replay" else figure(native, series)
            print_row("", under, series, native, remark)


def per_call(calls: int, threads: int = 1) -> Figure:
    def figure(native: Series, other: Series) -> str:
        added = (other.loop - native.loop) / calls * 1e9
        return f"{added:.0f} ns and {other.written / calls / threads:.1f} bytes a call"

    return figure


def bench_calls(bench: Bench) -> None:
    count = 2_000_000 * bench.scale
    for threads in (1, 2):
        work = f"{count:,} clSetKernelArg on {threads} thread{'s' * (threads > 1)}"
        bench.record(work, bench.load("arguments", count, threads), per_call(count, threads))


def bench_rules(bench: Bench) -> None:
    count = 20_000_000 * bench.scale
    words = bench.load("arguments", count, 1)
    commands = [bench.plain(words), bench.cltape("run", "--", *words)]
    native, ruled = compare(commands, bench.runs)
    print_row(f"{count:,} clSetKernelArg that no rule concerns", "native", native, None, "")
    added = (ruled.loop - native.loop) / count * 1e9
    print_row("", "cltape run", ruled, native, f"{added:.0f} ns a call")


def bench_launches(bench: Bench) -> None:
    count = 100_000 * bench.scale
    bench.record(f"{count:,} launches", bench.load("launches", count), per_call(2 * count), True)


def bench_paused(bench: Bench) -> None:
    for name, count in (("frames", 100 * bench.scale), ("launches", 100_000 * bench.scale)):
        words = bench.load(name, count)
        commands = [bench.plain(words), bench.recorded(words, "--paused")]
        native, paused = compare(commands, bench.runs)
        print_row(f"{count:,} {name}", "native", native, None, "")
        print_row("", "--paused", paused, native, "")


def bench_churn(bench: Bench) -> None:
    count = 20_000 * bench.scale
    work = f"{count:,} rounds with new objects"
    bench.record(work, bench.load("churn", count), per_call(12 * count), True)


def bench_uploads(bench: Bench) -> None:
    count = 100 * bench.scale
    work = f"{count:,} uploads of 64 MiB"
    bench.record(work, bench.load("uploads", count), lambda *_: "", True)


def bench_frames(bench: Bench) -> None:
    count = 100 * bench.scale
    bench.record(f"{count:,} frames of 4K", bench.load("frames", count), lambda *_: "", True)


def bench_unmaps(bench: Bench) -> None:
    count = 20 * bench.scale

    def figure(native: Series, other: Series) -> str:
        added = (other.loop - native.loop) / native.median(lambda run: run.said["hash"])
        stored = (other.written - UPLOAD) / count / UPLOAD
        return f"adds {added:.2f} times a hash's time; {stored:.2%} stored"

    bench.record(f"{count} unmaps of 64 MiB", bench.load("unmaps", count), figure)


def bench_fresh(bench: Bench) -> None:
    count = 16 * bench.scale
    size = count * UPLOAD

    def figure(_: Series, other: Series) -> str:
        seconds = other.median(lambda run: run.ended - run.said.get("start", run.ended - run.wall))
        return f"{size / seconds / 1e6:.0f} MB/s, {size / max(other.written, 1):.2f}x smaller"

    for kind in ("random", "smooth"):
        bench.record(f"{size >> 30} GiB, {kind}", bench.load("fresh", count, kind), figure, True)
        data, packed = bench.scratch / "data", bench.trace.parent
        with open(data, "wb") as file:
            subprocess.run(bench.load("fresh_bytes", count, kind), stdout=file, check=True)
        words: Words = ["zstd", "-q", "-1", "-T0", data, "-o", packed / "data.zst"]
        (zstd,) = compare([Command(words, bench.scratch, packed)], bench.runs)
        print_row("", "zstd -1 -T0", zstd, None, figure(zstd, zstd))
        data.unlink()


def bench_comparing(bench: Bench) -> None:
    """The other driver's compiler spoils one number of each output, or the last bit of them all."""
    count = 8 * bench.scale
    time_once(bench.recorded(bench.load("outputs", count)))
    options = {"a match": "-DNONE", "one wrong number": "-DONE", "all numbers rounded": "-DALL"}
    replay = ("replay", bench.trace, "--tolerance=4ulp")
    commands = [bench.cltape(*replay, f"--build-options={macro}") for macro in options.values()]
    results = compare([replace(command, statuses=(0, 1)) for command in commands], bench.runs)
    for under, series in zip(options, results):
        work = f"{count} outputs of 64 MiB" if series is results[0] else ""
        print_row(work, under, series, results[0], "")


def growth_commands(bench: Bench, scenario: str, count: int) -> dict[str, Command]:
    trace, folder = bench.scratch / f"{count}.cltape", bench.scratch / "made"
    program: Words = [bench.build / "tests" / "samples" / "growing", scenario, str(count)]
    good = f"pocl.icd,POCL_CACHE_DIR={os.environ['POCL_CACHE_DIR']}"
    pair = ("--no-check", "--good", good, "--bad", f"{good},POCL_EXTRA_BUILD_FLAGS=-DBROKEN")
    commands = {
        "record": bench.cltape("record", "-o", trace, "--", *program),
        "replay": bench.cltape("replay", trace, "--on", good),
        "index": bench.cltape("index", trace, "-o", folder / "t.db"),
        "export": bench.cltape("export", trace, "--c", folder / "c"),
        "diff": bench.cltape("diff", trace, *pair),
        "minimize": bench.cltape("minimize", trace, *pair, "-o", folder / "t.cltape"),
    }
    return {name: replace(each, output=folder, statuses=(0, 1)) for name, each in commands.items()}


def bench_growth(bench: Bench) -> None:
    """Each ratio is that of one run to one on a tenth of the work. Memory is not measured."""
    for scenario, count in GROWING.items():
        count *= bench.scale
        small, large = (growth_commands(bench, scenario, each) for each in (count // 10, count))
        work = f"{count:,} {scenario}"
        for name in small:
            time_once(small[name])
            before, after = (Series([time_once(each[name])], 0) for each in (small, large))
            print_row(work, name, after, before, "")
            work = ""


def bench_reading(bench: Bench) -> None:
    """On the trace of a loop that never stops making objects, and of one that only launches."""
    calls = 10_000_000 * min(bench.scale, 2)
    database = bench.scratch / "index" / "t.db"
    for name, count in (("launches", calls // 2), ("churn", calls // 12)):
        time_once(bench.recorded(bench.load(name, count)))
        work = f"{calls:,} calls ({name})"
        first = calls * 9 // 10
        commands = {
            "info": bench.cltape("info", bench.trace),
            "dump --calls": bench.cltape("dump", bench.trace, f"--calls={first}-{first + 99}"),
            "errors, once indexed": bench.cltape("errors", bench.trace),
        }
        for under, series in zip(commands, compare(list(commands.values()), bench.runs)):
            print_row(work, under, series, None, "")
            work = ""
        index = bench.cltape("index", bench.trace, "-o", database)
        (series,) = compare([Command(index.words, index.folder, database.parent)], 1)
        print_row("", "index", series, None, f"{calls / series.wall:,.0f} calls a second")


def bench_workloads(bench: Bench) -> None:
    def figure(native: Series, other: Series) -> str:
        return f"{(other.wall - native.wall) * 1e3:+.0f} ms"

    for script in sorted(WORKLOADS.iterdir()):
        bench.record(f"{script.name}, warm", [script], figure)


PARTS = {
    "calls": bench_calls,
    "rules": bench_rules,
    "launches": bench_launches,
    "paused": bench_paused,
    "churn": bench_churn,
    "uploads": bench_uploads,
    "frames": bench_frames,
    "unmaps": bench_unmaps,
    "fresh": bench_fresh,
    "comparing": bench_comparing,
    "growth": bench_growth,
    "reading": bench_reading,
    "workloads": bench_workloads,
}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"some of: {' '.join(PARTS)}")
    parser.add_argument("--runs", type=int, default=5, help="timed runs of each command")
    parser.add_argument("--scale", type=int, default=1, help="multiplies the amount of work")
    parser.add_argument("--peer", default="", metavar="PREFIX", help="also run under this command")
    parser.add_argument("--build", type=Path, default=Path("build"), help="the build folder")
    arguments = parser.parse_args()
    for part in set(arguments.parts) - set(PARTS):
        parser.error(f"there is no part '{part}'; choose from {' '.join(PARTS)}")
    if min(arguments.runs, arguments.scale) < 1:
        parser.error("--runs and --scale need a number above 0")
    return arguments


def main() -> None:
    arguments = parse_arguments()
    build = arguments.build.resolve()
    os.environ.setdefault("OCL_ICD_VENDORS", "pocl.icd")
    # Kernel caches outlast the benchmark, since some programs compile for minutes.
    os.environ.setdefault("POCL_CACHE_DIR", str(build / "bench" / "pocl"))
    print("|", " | ".join(COLUMNS), "|\n|---|---|" + "--:|" * 8 + "---|")
    with tempfile.TemporaryDirectory(prefix="bench-", dir=build) as scratch:
        os.environ["XDG_CACHE_HOME"] = os.environ["XDG_DATA_HOME"] = f"{scratch}/cache"
        peer = shlex.split(arguments.peer)
        bench = Bench(build, Path(scratch), arguments.runs, arguments.scale, peer)
        for part in arguments.parts or PARTS:
            PARTS[part](bench)


if __name__ == "__main__":
    main()
