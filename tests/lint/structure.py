#!/usr/bin/env python3
"""Checks that includes follow order.ini, and that no tag or function is defined twice.

It reads the files under the current folder, and relies on the layout that clang-format gives them.
"""

import configparser
import os
import re
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

Sources = dict[str, str]  # the text of each file, by its path
Folder = tuple[str, ...]

SYSTEMS = ("linux", "windows")
# These never share a program with the rest, so they may use its names.
SEPARATE_PROGRAMS = ("analysis/export/kit/", "inspector/main.c")

INCLUDE = re.compile(r'^[ \t]*#[ \t]*include[ \t]*["<]([^">]+)[">]', re.MULTILINE)
COMMENT_OR_LITERAL = re.compile(r"""/\*.*?\*/|//[^\n]*|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'""", re.S)
ATTRIBUTE = re.compile(r"__attribute__\(\((?:[^()]|\([^()]*\))*\)\)")
TAG = re.compile(r"\b(?:struct|enum|union)\s+(\w+)\s*\{")
# From the first column to an opening brace on a line of its own.
FUNCTION = re.compile(r"^(?P<before>\w[\w\s*]*?[\s*])(?P<name>\w+)\([^;{}#]*\)\n\{", re.MULTILINE)


class Order:
    def __init__(self, text: str) -> None:
        ini = configparser.ConfigParser()
        ini.read_string(text)
        self.parts = {tuple(key.split("/")): value.split() for key, value in ini["order"].items()}
        self.uses: dict[str, set[str]] = {}
        for top, lower in ini["uses"].items():
            if unknown := set(lower.split()) - self.uses.keys():
                raise ValueError(f"{top} uses {', '.join(unknown)}, which must be listed above it")
            self.uses[top] = set(lower.split()).union(*(self.uses[name] for name in lower.split()))

    def lists(self, folder: Folder) -> bool:
        return folder[0] in self.uses and all(
            folder[depth] in self.parts.get(folder[:depth], ["."])
            for depth in range(1, len(folder)))

    def allows(self, source: Folder, target: Folder) -> bool:
        if source[0] != target[0]:
            return target[0] in self.uses[source[0]]
        for depth, (ours, theirs) in enumerate(zip(source, target)):
            if ours != theirs:
                parts = self.parts[source[:depth]]
                return parts.index(theirs) < parts.index(ours)
        return True


def folder_of(path: str) -> Folder:
    """For a/b/linux/c.h, this is ("a", "b", ".")."""
    return (*(name for name in path.split("/")[:-1] if name not in SYSTEMS), ".")


def name_of(folder: Folder) -> str:
    return "/".join(folder[:-1]) + "/"


def place(path: str, match: re.Match[str]) -> str:
    line = match.string.count("\n", 0, match.start()) + 1
    return f"{path}:{line}"


def check_folders(sources: Sources, order: Order) -> Iterator[str]:
    folders = {folder_of(path) for path in sources}
    for folder in sorted(folders):
        if not order.lists(folder):
            yield f"{name_of(folder)}: order.ini does not list this folder's files"
    for parent, parts in order.parts.items():
        for part in parts:
            if not any(folder[:len(parent) + 1] == (*parent, part) for folder in folders):
                yield f"{'/'.join(parent)}/{part}: order.ini lists this, but it has no code"


def check_includes(sources: Sources, order: Order) -> Iterator[str]:
    for path, text in sources.items():
        source = folder_of(path)
        for match in INCLUDE.finditer(text):
            beside = os.path.normpath(os.path.join(os.path.dirname(path), match[1]))
            included = beside if beside in sources else os.path.normpath(match[1])
            target = folder_of(included)
            are_ordered = included in sources and order.lists(source) and order.lists(target)
            if target[0] == "tests" or (are_ordered and not order.allows(source, target)):
                yield f"{place(path, match)}: {name_of(source)} may not include {included}"


def definitions(text: str) -> Iterator[tuple[str, re.Match[str]]]:
    code = COMMENT_OR_LITERAL.sub(lambda match: "\n" * match[0].count("\n"), text)
    code = re.sub(ATTRIBUTE.pattern + " ?", "", code)
    for match in TAG.finditer(code):
        yield f"the tag {match[1]}", match
    for match in FUNCTION.finditer(code):
        if "static" not in match["before"].split():
            yield f"the function {match['name']}", match


def check_definitions(sources: Sources) -> Iterator[str]:
    places: dict[tuple[str, str, str], list[str]] = defaultdict(list)
    for path, text in sources.items():
        program = next((folder for folder in SEPARATE_PROGRAMS if path.startswith(folder)), "")
        systems = [system for system in SYSTEMS if f"/{system}/" in path] or SYSTEMS
        for name, match in definitions(text):
            for system in systems:
                places[name, program, system].append(place(path, match))
    yield from sorted({f"{found[0]}: {name} is also defined at {', '.join(found[1:])}"
                       for (name, _, _), found in places.items() if len(found) > 1})


def check(sources: Sources, order: Order) -> list[str]:
    return [*check_folders(sources, order), *check_includes(sources, order),
            *check_definitions(sources)]


def main() -> int:
    paths = subprocess.check_output(
        ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", "--",
         "*.c", "*.h", "*.def", ":!tests"], text=True).split("\0")
    sources = {path: Path(path).read_text() for path in sorted(paths) if os.path.isfile(path)}
    problems = check(sources, Order(Path("tests/lint/order.ini").read_text()))
    for problem in problems:
        print(problem, file=sys.stderr)
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main())
