"""Times the window on texts that expand when they are drawn: `python benchmarks/costly_markup.py [CASE]...`.

Each case is one task, opened in a process of its own.
"""

import json
import resource
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

GIVE_UP_AFTER = 20  # Seconds.
WIDE_TABLE = "|a" * 300 + "|\n" + "|-" * 300 + "|\n" + "|\n" * 210
TALL_FORMULA = r"$\begin{matrix}a\hspace{WIDTHem}b" + r"\\a" * 100 + r"\end{matrix}$ "


@dataclass(frozen=True)
class Case:
    output: str | list[str] = "Fine."
    outputs: int = 2
    other_output: str = ""  # The first system's, if it differs.
    kind: str = "markdown"
    guideline: str = ""
    keys: str = ""  # Pressed once the task is shown.


def table(columns: int, rows: int) -> str:
    return "|a" * columns + "|\n" + "|-" * columns + "|\n" + ("|b" * columns + "|\n") * rows


CASES = {
    "ordinary": Case("An **ordinary** answer.\n\n" * 20),
    "wide-table": Case(WIDE_TABLE),
    "twenty-wide-tables": Case((WIDE_TABLE + "\n") * 20),
    "full-table": Case(table(100, 400)),
    "largest-drawn-table": Case(table(10, 270)),
    "small-tables": Case((table(1, 1) + "\n") * 10_000),
    "code-blocks": Case("```\na\n```\n" * 15_000),
    "nested-lists": Case(("- " * 9 + "a\n\nb\n\n") * 7000),
    "nested-quotes": Case(("> " * 18 + "a\n\n") * 4000),
    "line-breaks": Case("a\n" * 90_000),
    "emphasis": Case("*a* " * 45_000),
    "brackets": Case("![" * 90_000),
    "references": Case(guideline="[a]: https://example.org/" + "x" * 20_000 + "\n\n" + "[a] " * 5000),
    "formulas": Case("$x$ " * 45_000),
    "open-formulas": Case("\\(" * 90_000),
    "backticks": Case(" ".join("`" * length for length in range(1, 600))),
    "huge-formulas": Case("".join(TALL_FORMULA.replace("WIDTH", str(150 + n)) for n in range(40))),
    "highlighting": Case(("```python\n" + "1,a " * 4900 + "\n```\n") * 10),
    "slow-lexer": Case(("```c\n" + "a " * 9900 + "\n```\n") * 10),
    "slow-lexer-lines": Case(("```java\n" + "a\n" * 9900 + "\n```\n") * 10),
    "blank-lines": Case("a" + "\n" * 500_000 + "a", kind="text"),
    "one-word": Case("a" * 500_000, kind="text"),
    "turns": Case(["a"] * 20_000, kind="chat"),
    "turns-of-tables": Case([table(10, 300)] * 60, kind="chat"),
    "turns-of-formulas": Case([f"$x^{{{n}}}$ " * 30 for n in range(500)], kind="chat"),
    "many-outputs": Case(table(10, 480), outputs=26),
    "many-drawn-tables": Case(table(10, 28), outputs=26),
    "differences": Case("a " * 1400, other_output="a b " * 700, keys="W"),
    "many-differences": Case("a c " * 9000, other_output="a b " * 9000, keys="W"),
    "spaces": Case("a" + " " * 70_000 + "a", kind="text"),
    "right-to-left": Case("\u0628\n" * 10_000, kind="text"),
    "guideline": Case(guideline=(WIDE_TABLE + "\n") * 20),
}


def measure(name: str) -> None:
    """Open one case in the real window, and print the seconds and the peak memory."""
    sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests" / "gui"))
    from driver import App
    from PySide6.QtWidgets import QApplication

    from annotator import Study

    case = CASES[name]
    application = QApplication(["annotator", "-platform", "offscreen"])
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        settings = {
            "fields": [{"name": "prompt"}],
            "outputs": {"kind": case.kind, "show": "all"},
            "questions": [{"name": "order", "type": "ranking"}],
            "plan": {"overlap": 1},
        }
        outputs = {}
        for number in range(case.outputs):
            ending = f"\n\nEnd {number}."
            outputs[f"model-{number}"] = (
                case.output + ending if isinstance(case.output, str) else [*case.output, ending]
            )
        if case.other_output:
            outputs["model-0"] = case.other_output
        items = folder / "items.jsonl"
        items.write_text(json.dumps({"prompt": "Go.", "outputs": outputs}), encoding="utf-8")
        with Study.create(folder / "costly.study", settings, guideline=case.guideline) as study:
            study.add(items)
            study.assign(["r1"])
            packet = study.packet("r1", folder / "r1.packet")
        app = App(folder)
        start = time.perf_counter()
        app.open(packet)
        app.window.grab()
        if app.shows("Start rating"):
            app.press("Enter")
        app.press(case.keys)
        app.window.grab()
        seconds = time.perf_counter() - start
        megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        print(f"{name:22} {seconds:6.1f} s {megabytes:6.0f} MB", flush=True)
        app.close()
    application.quit()


def main(names: list[str]) -> None:
    for name in names or CASES:
        try:
            subprocess.run([sys.executable, __file__, "--one", name], timeout=GIVE_UP_AFTER, check=False)
        except subprocess.TimeoutExpired:
            print(f"{name:22} over {GIVE_UP_AFTER} s", flush=True)


if __name__ == "__main__":
    if sys.argv[1:2] == ["--one"]:
        measure(sys.argv[2])
    else:
        main(sys.argv[1:])
