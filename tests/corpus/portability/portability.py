#!/usr/bin/python3
"""Records real programs on each driver, replays them and their faulty twins on the other drivers,
and prints Markdown tables. The status is 1 if a step fails or the verdicts miss their goal."""

import argparse
import os
import sys
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from fnmatch import fnmatch
from itertools import product
from pathlib import Path

from corpus import Driver, Program, known_drivers, read_programs
from runs import Failure, Runs
from tables import Row, meets_goal, print_tables

STEPS = ["record", "replay", "print"]

Job = tuple[str, Callable[[], str]]  # a title, and what does the work and says how it went


def parse_arguments(drivers: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./dev portability", description=__doc__)
    parser.add_argument("patterns", nargs="*", metavar="PROGRAM", default=["*"],
                        help="a section of programs.ini, or a pattern such as 'opencv-*'")
    parser.add_argument("--build", type=Path, default="build", help="the build folder")
    parser.add_argument("--folder", type=Path, default="build/portability",
                        help="keeps traces and outcomes; those from other machines may be added")
    parser.add_argument("--step", action="append", choices=STEPS,
                        help="only this step; a trace that exists is never recorded again")
    parser.add_argument("--deep", action="store_true",
                        help="record deep traces; give them a folder of their own")
    parser.add_argument("--from", action="append", choices=drivers, dest="recorders",
                        help="only traces of this driver")
    parser.add_argument("--on", action="append", choices=drivers, dest="targets",
                        help="only replays on this driver")
    parser.add_argument("--jobs", type=int, default=1, help="run so many at a time")
    return parser.parse_args()


def run_all(jobs: Iterable[Job], width: int) -> bool:
    def run(job: Job) -> bool:
        title, work = job
        try:
            print(f"{title}: {work()}", file=sys.stderr)
        except Failure as failure:
            print(f"{title}: FAILED: {failure}", file=sys.stderr)
            return False
        return True

    with ThreadPoolExecutor(width) as pool:
        return all(list(pool.map(run, jobs)))


def recording(runs: Runs, program: Program, driver: Driver) -> Job:
    def work() -> str:
        runs.record(program, driver)
        return "recorded"

    return f"{program.name} on {driver.name}", work


def replaying(runs: Runs, program: Program, recorder: Driver, target: Driver) -> Job:
    def work() -> str:
        outcome = runs.replay_both(program, recorder, target)
        twin = outcome.twin["verdict"] if outcome.twin else "does not count"
        return f"{outcome.right['verdict']}; twin: {twin}"

    return f"{program.name} from {recorder.name} on {target.name}", work


def chosen(drivers: list[Driver], names: Sequence[str] | None) -> list[Driver]:
    return [driver for driver in drivers if not names or driver.name in names]


def main() -> int:
    drivers = known_drivers(Path(os.environ.get("CLTAPE_DRIVERS_DIR", "build/drivers")).resolve())
    arguments = parse_arguments([driver.name for driver in drivers])
    steps = arguments.step or STEPS
    runs = Runs(arguments.build.resolve(), arguments.folder.resolve(), arguments.deep)
    programs = [program for program in read_programs()
                if any(fnmatch(program.name, pattern) for pattern in arguments.patterns)]
    if not programs:
        sys.exit("no section of programs.ini has such a name")
    recorders, targets = chosen(drivers, arguments.recorders), chosen(drivers, arguments.targets)
    routes = [(program, recorder, target)
              for program, recorder, target in product(programs, recorders, targets)
              if recorder != target]
    at_hand = [driver for driver in drivers if steps != ["print"] and runs.is_at_hand(driver)]

    is_good = True
    if "record" in steps:
        is_good &= run_all((recording(runs, program, driver)
                            for program, driver in product(programs, recorders)
                            if driver in at_hand and not runs.trace(program, driver).exists()),
                           arguments.jobs)
    if "replay" in steps:
        is_good &= run_all((replaying(runs, program, recorder, target)
                            for program, recorder, target in routes
                            if target in at_hand and runs.trace(program, recorder).exists()),
                           arguments.jobs)
    if "print" in steps:
        rows = [Row(*route, outcome) for route in routes if (outcome := runs.outcome(*route))]
        print_tables(rows)
        is_good &= meets_goal(rows)
    return 0 if is_good else 1


if __name__ == "__main__":
    sys.exit(main())
