"""Shows that the checks in this folder pass what is right, and fail each kind of mistake."""

import tempfile
import unittest
from pathlib import Path

import links
import structure

ORDER = """
[uses]
low =
side = low
middle = low
high = middle
[order]
high = a b c .
high/b = inner .
"""

SOUND = {
    "low/low.h": "struct low {\n    int x;\n};\nint low(void);\n",
    "low/linux/low.c": '#include "low/low.h"\nstruct twin {\n};\nint low(void)\n{\n}\n',
    "low/windows/low.c": '#include "../low.h"\nstruct twin {\n};\nint low(void)\n{\n}\n',
    "side/side.h": "static int own(void)\n{\n}\n/* struct low { */\n",
    "middle/middle.h": 'static const char *\nown(void)\n{\n    return "struct low {";\n}\n',
    "high/a/a.h": '#include "low/low.h"\n#include <stdio.h>\nchar *a(int x,\n  int y)\n{\n}\n',
    "high/b/inner/inner.h": '#include "high/a/a.h"\n',
    "high/b/b.h": '#include "high/b/inner/inner.h"\n',
    "high/c/c.h": '#include "high/b/b.h"\n',
    "high/high.h": '#include "high/c/c.h"\n',
}


class Structure(unittest.TestCase):
    def assert_fails(self, path: str, text: str, problem: str) -> None:
        problems = structure.check(SOUND | {path: text}, structure.Order(ORDER))
        self.assertEqual(len(problems), 1, problems)
        self.assertIn(problem, problems[0])

    def test_a_sound_tree_passes(self) -> None:
        self.assertEqual(structure.check(SOUND, structure.Order(ORDER)), [])

    def test_an_include_may_not_go_the_wrong_way(self) -> None:
        for path, header in [("low/x.c", '"middle/middle.h"'), ("low/linux/x.c", "<side/side.h>"),
                             ("high/x.c", '"side/side.h"'), ("high/a/x.c", '"high/c/c.h"'),
                             ("high/a/x.def", '"../b/inner/inner.h"'),
                             ("high/b/inner/x.c", '"high/b/b.h"'), ("high/c/x.c", '"high/high.h"'),
                             ("high/x.c", '"tests/harness/text.h"')]:
            self.assert_fails(path, f"\n#include {header}\n", f"{path}:2: ")

    def test_each_folder_must_be_listed(self) -> None:
        for folder in ["new/", "low/new/", "high/new/", "high/a/new/"]:
            self.assert_fails(folder + "x.c", "", f"{folder}: order.ini does not list")

    def test_the_order_may_not_list_what_is_gone(self) -> None:
        self.assertEqual(structure.check(SOUND, structure.Order(ORDER + "low = gone .")),
                         ["low/gone: order.ini lists this, but it has no code"])

    def test_the_order_may_not_have_a_cycle(self) -> None:
        self.assertRaises(ValueError, structure.Order, ORDER.replace("low =", "low = high"))

    def test_nothing_may_be_defined_twice(self) -> None:
        self.assert_fails("side/x.c", "enum low {\n};\n", "the tag low is also defined")
        self.assert_fails("side/x.c", "void a(void)\n{\n}\n", "the function a is also defined")
        self.assert_fails("side/linux/x.c", "union twin {\n};\n", "the tag twin is also defined")


class Links(unittest.TestCase):
    def check(self, text: str) -> list[str]:
        with tempfile.TemporaryDirectory() as folder:
            root = Path(folder, "docs")
            root.mkdir()
            Path(folder, "outside.md").touch()
            (root / "other.md").write_text("# A `cut`, again\n## Twice\n## Twice\n```\n# No\n```\n")
            (root / "page.md").write_text("# Top\n" + text)
            return list(links.check(root / "page.md", root))

    def test_working_links_pass(self) -> None:
        self.assertEqual(self.check("[a](other.md#a-cut-again) [b](#top) [c](other.md#twice-1) "
                                    "[d](https://example.org/x) `f[0](x)`\n```\n[e](x)\n```"), [])

    def test_broken_links_fail(self) -> None:
        for text in ["[a](gone.md)", "[`a`](../outside.md)", "[a](#gone)", "[a](other.md#no)",
                     "[a\nb](other.md#twice-2)", "[a]: gone.md"]:
            self.assertEqual(len(self.check(text)), 1, text)
