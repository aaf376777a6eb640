"""The programs and the drivers of the portability corpus."""

import configparser
import shlex
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
WRONG_INDEX = "wrong index"
FAULTS = (WRONG_INDEX, "dropped term", "wrong constant", "lost write", "half precision")


@dataclass(frozen=True)
class Program:
    """A section of programs.ini, which says what the fields mean."""

    name: str
    command: list[str]
    fault: str
    find: str
    replace: str


@dataclass(frozen=True)
class Driver:
    name: str
    title: str
    library: str
    settings: tuple[str, ...] = ()
    preload: str = ""  # libraries of which programs would load a version too old for the driver
    is_gpu: bool = False

    @property
    def target(self) -> str:
        return ",".join([self.library, *self.settings])


def read_programs() -> list[Program]:
    ini = configparser.ConfigParser(delimiters=["="], interpolation=None)
    ini.read_string((HERE / "programs.ini").read_text())
    programs = []
    for name in ini.sections():
        row = ini[name]
        if row["fault"] not in FAULTS:
            raise ValueError(f"{name}: the fault must be one of: {', '.join(FAULTS)}")
        script, *arguments = shlex.split(row["run"])
        command = [str(HERE / "programs" / script), *arguments]
        programs.append(Program(name, command, row["fault"], row["find"], row["replace"]))
    return programs


def known_drivers(prefixes: Path) -> list[Driver]:
    intel = prefixes / "intel" / "lib"
    return [
        Driver("pocl", "PoCL", "libpocl.so.2"),
        Driver("intel", "Intel", f"{intel}/intel-ocl-cpu/libintelocl.so",
               preload=f"{intel}/libstdc++.so.6 {intel}/libtbb.so.12"),
        Driver("rusticl", "rusticl", "libRusticlOpenCL.so.1", ("RUSTICL_ENABLE=llvmpipe",)),
        Driver("nvidia", "NVIDIA", "libnvidia-opencl.so.1", is_gpu=True),
    ]
