"""The corpus's outcomes as Markdown."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from corpus import Driver, Program
from runs import Outcome, Report

GOAL = 0.9  # the least share of matches, and of mismatches among the twins


@dataclass(frozen=True)
class Row:
    program: Program
    recorder: Driver
    target: Driver
    outcome: Outcome

    @property
    def route(self) -> str:
        return f"{self.recorder.title} → {self.target.title}"


def print_table(heading: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    for cells in heading, ["---"] * len(heading), *rows:
        print("|", " | ".join(" ".join(cell.split()).replace("|", r"\|") for cell in cells), "|")
    print()


def verdicts(rows: Iterable[Row]) -> Counter[str]:
    return Counter(row.outcome.right["verdict"] for row in rows)


def twin_verdicts(rows: Iterable[Row]) -> Counter[str]:
    return Counter(row.outcome.twin["verdict"] for row in rows if row.outcome.twin)


def scores(rows: Sequence[Row]) -> list[str]:
    right, twins = verdicts(rows), twin_verdicts(rows)
    return [f"{right['match']}/{right.total()}", f"{twins['mismatch']}/{twins.total()}"]


def cause(report: Report) -> str:
    first = report["first"] or {"message": "", "kernel": None}
    kernel = f"`{first['kernel']}`: " if first["kernel"] else ""
    return str(report["reason"] or kernel + first["message"])


def exceptions(rows: Iterable[Row]) -> Iterable[list[str]]:
    for row in rows:
        right, twin = row.outcome.right, row.outcome.twin
        if right["verdict"] != "match":
            yield [row.program.name, row.route, right["verdict"], cause(right)]
        if twin and twin["verdict"] != "mismatch":
            yield [f"{row.program.name}, twin", row.route, twin["verdict"], cause(twin)]


def total(title: str, counts: Counter[str]) -> str:
    shares = (f"{count} `{verdict}` ({count / counts.total():.1%})"
              for verdict, count in counts.most_common())
    return f"- {counts.total()} replays of {title}: {', '.join(shares)}."


def print_tables(rows: Sequence[Row]) -> None:
    by_program: dict[tuple[str, str], list[Row]] = defaultdict(list)
    by_route: dict[str, list[Row]] = defaultdict(list)
    for row in rows:
        by_program[row.program.name, row.program.fault].append(row)
        by_route[row.route].append(row)

    columns = ["Is `match`", "Twin is `mismatch`"]
    print_table(["Program", "Twin's fault", *columns],
                ([*key, *scores(group)] for key, group in by_program.items()))
    print_table(["Recorded → replayed", *columns],
                ([route, *scores(group)] for route, group in sorted(by_route.items())))
    print_table(["Exception", "Recorded → replayed", "Verdict", "Report"], exceptions(rows))
    print(total("right programs", verdicts(rows)))
    print(total("twins whose fault changes an output", twin_verdicts(rows)))


def meets_goal(rows: Sequence[Row]) -> bool:
    right, twins = verdicts(rows), twin_verdicts(rows)
    return (bool(rows) and right["match"] >= GOAL * right.total()
            and twins["mismatch"] >= GOAL * twins.total() and not twins["match"])
