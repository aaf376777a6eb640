#!/usr/bin/env python3
"""Checks the relative links and anchors of Markdown pages: links.py ROOT PAGE...

A link must not lead out of ROOT, since a reader may have nothing else.
"""

import re
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote, urlsplit

FENCED = re.compile(r"^[ \t]*```.*?^[ \t]*```", re.MULTILINE | re.DOTALL)
CODE = re.compile(r"(`+).+?\1")
HEADING = re.compile(r"^#+ +(.*)", re.MULTILINE)
LINK = re.compile(r"\]\(([^)\s]+)[^)]*\)|^\[[^]]+\]: +(\S+)", re.MULTILINE)


def prose(page: Path) -> str:
    return FENCED.sub(lambda match: "\n" * match[0].count("\n"), page.read_text())


def anchors(page: Path) -> Iterator[str]:
    """These are the names that GitHub and GitLab give to headings."""
    seen: Counter[str] = Counter()
    for heading in HEADING.findall(prose(page)):
        name = re.sub(r"[^\w -]", "", LINK.sub("", heading).strip().lower()).replace(" ", "-")
        yield f"{name}-{seen[name]}" if seen[name] else name
        seen[name] += 1


def fault_of(link: str, page: Path, root: Path) -> str | None:
    url = urlsplit(link)
    if url.scheme:
        return None
    target = (page.parent / unquote(url.path) if url.path else page).resolve()
    if not target.is_relative_to(root.resolve()) or not target.exists():
        return "no such file"
    if url.fragment and (target.suffix != ".md" or unquote(url.fragment) not in anchors(target)):
        return "no such heading"
    return None


def check(page: Path, root: Path) -> Iterator[str]:
    for number, line in enumerate(prose(page).split("\n"), 1):
        for match in LINK.finditer(CODE.sub("", line)):
            link = match[1] or match[2]
            if fault := fault_of(link, page, root):
                yield f"{page}:{number}: {link}: {fault}"


def main(root: str, *pages: str) -> int:
    problems = [problem for page in pages for problem in check(Path(page), Path(root))]
    for problem in problems:
        print(problem, file=sys.stderr)
    return 1 if problems or not pages else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
