"""Recording one program, and replaying its trace and its twin on one driver.

The folder holds:

    DRIVER/PROGRAM.cltape          a trace, with what the program printed in PROGRAM.log
    DRIVER/PROGRAM.on-TARGET.json  the outcome of its replays on another driver
    cache/                         compiled kernels
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from corpus import WRONG_INDEX, Driver, Program

Report = dict[str, Any]  # what `cltape replay --json` prints
BUILD_FUNCTIONS = ("clBuildProgram", "clCompileProgram", "clLinkProgram")


class Failure(Exception):
    """The corpus itself is at fault, so a verdict would mean nothing."""


@dataclass(frozen=True)
class Outcome:
    right: Report
    twin: Report | None  # None if it was not run, or if its fault changed no output


@dataclass(frozen=True)
class Runs:
    build: Path
    folder: Path
    records_deep: bool = False

    def trace(self, program: Program, recorder: Driver) -> Path:
        return self.folder / recorder.name / f"{program.name}.cltape"

    def outcome_file(self, program: Program, recorder: Driver, target: Driver) -> Path:
        return self.trace(program, recorder).with_suffix(f".on-{target.name}.json")

    def outcome(self, program: Program, recorder: Driver, target: Driver) -> Outcome | None:
        file = self.outcome_file(program, recorder, target)
        return Outcome(**json.loads(file.read_text())) if file.exists() else None

    def cltape(self, *words: str | Path, variables: dict[str, str] | None = None,
               folder: str | None = None) -> subprocess.CompletedProcess[str]:
        caches = {"XDG_CACHE_HOME": str(self.folder / "cache"), "CLTAPE_SHARE_CACHE": "1"}
        environment = os.environ | caches | (variables or {})
        environment.pop("OCL_ICD_FILENAMES", None)
        return subprocess.run([self.build / "bin" / "cltape", *words], env=environment, cwd=folder,
                              stdin=subprocess.DEVNULL, capture_output=True, text=True,
                              errors="replace")

    def ask(self, *words: str | Path, variables: dict[str, str] | None = None) -> Any:
        finished = self.cltape(*words, "--json", variables=variables)
        if finished.returncode not in (0, 1, 125):
            raise Failure(f"cltape {words[0]} ended with {finished.returncode}: {finished.stderr}")
        return json.loads(finished.stdout)

    def is_at_hand(self, driver: Driver) -> bool:
        finished = self.cltape("devices", "--json", "--on", driver.target)
        return finished.returncode == 0 and bool(json.loads(finished.stdout))

    def record(self, program: Program, driver: Driver) -> None:
        trace = self.trace(program, driver)
        trace.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory() as scratch:
            Path(scratch, "only.icd").write_text(driver.library + "\n")
            variables = dict(setting.split("=") for setting in driver.settings)
            variables |= {"OCL_ICD_VENDORS": scratch + "/", "XDG_DATA_HOME": scratch,
                          "LD_PRELOAD": driver.preload}
            options = ["--portable", "--from-source"] + (["--deep"] if self.records_deep else [])
            finished = self.cltape("record", *options, "-o", "t.cltape", "--",
                                   sys.executable, "-B", *program.command,
                                   variables=variables, folder=scratch)
            log = trace.with_suffix(".log")
            log.write_text(finished.stdout + finished.stderr)
            # A launcher that only asks for the device leaves a small trace of its own.
            made = max(Path(scratch).glob("*.cltape"), key=os.path.getsize, default=None)
            if finished.returncode or not made:
                raise Failure(f"the program failed; see {log}")
            if not self.ask("query", made, "SELECT call FROM launches LIMIT 1"):
                raise Failure(f"the program launched no kernel; see {log}")
            for stale in trace.parent.glob(f"{program.name}.on-*.json"):
                stale.unlink()
            shutil.move(made, trace)

    def replay(self, trace: Path, target: Driver, twin: Program | None, *options: str) -> Report:
        spec, variables = target.target, {}
        if twin:
            spec += f",OPENCL_LAYERS={self.build}/tests/faulty/libcltape_miscompile.so"
            # A target cannot hold the commas that these may have.
            variables = {"CLTAPE_DRIVER_ENV": "MISCOMPILE_*", "MISCOMPILE_FIND": twin.find,
                         "MISCOMPILE_REPLACE": twin.replace}
        report: Report = self.ask("replay", trace, "--on", spec, *options, variables=variables)
        return report

    def outputs(self, trace: Path, target: Driver, twin: Program | None) -> dict[str, bytes]:
        with tempfile.TemporaryDirectory() as scratch:
            self.replay(trace, target, twin, "--exact", "--dump-outputs", scratch)
            return {file.name: file.read_bytes() for file in Path(scratch).glob("*.bin")
                    if not file.name.endswith(".recorded.bin")}

    def replay_twin(self, program: Program, trace: Path, target: Driver,
                    right: Report) -> Report | None:
        sources = self.ask("query", trace, "SELECT source FROM programs WHERE source NOT NULL")
        if not any(program.find in row["source"] for row in sources):
            raise Failure(f"no source of the trace has '{program.find}'")
        # An access out of bounds can hang a GPU.
        if target.is_gpu and program.fault == WRONG_INDEX:
            return None

        twin = self.replay(trace, target, program)
        if fails_to_build(twin) and not fails_to_build(right):
            raise Failure(f"the twin does not build: {twin['first']['message']}")
        if (right["verdict"], twin["verdict"]) == ("match", "mismatch"):
            return twin
        is_changed = self.outputs(trace, target, None) != self.outputs(trace, target, program)
        return twin if is_changed else None

    def replay_both(self, program: Program, recorder: Driver, target: Driver) -> Outcome:
        trace, file = self.trace(program, recorder), self.outcome_file(program, recorder, target)
        file.unlink(missing_ok=True)
        right = self.replay(trace, target, None)
        outcome = Outcome(right, self.replay_twin(program, trace, target, right))
        file.write_text(json.dumps(asdict(outcome), indent=1))
        return outcome


def fails_to_build(report: Report) -> bool:
    return bool(report["first"]) and report["first"]["function"] in BUILD_FUNCTIONS
