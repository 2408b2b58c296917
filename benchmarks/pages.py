"""Times the lead's pages in the real window: `xvfb-run python benchmarks/pages.py STUDY [PAGE...]`.

For each it gives the time until it has read all that it shows, and the longest that the window stood still meanwhile.
That is the CPU time of the window's thread.
"""

import random
import sys
import time
from typing import Any

from driving import Paints, Stalls, drive, in_a_window, memory, press, spread, wait


def _answer_all(window: Any, panel: Any) -> None:
    """Give the first answer to each question of the case that has none."""
    for cell in list(panel.sheet.editors):
        if panel.sheet.value(cell) is None:
            panel.sheet.go_to(cell)
            press(window, "1")


def _rule(window: Any) -> dict[str, Any]:
    """Twenty rulings, which are then withdrawn."""
    view = window.current.page.view
    view.name.setText("benchmark")
    press(window, "Return")
    paints = Paints(view.task_panel.stage.cards[-1].view)
    seconds = []
    for _ in range(20):
        wait(lambda: not window.shell.work.jobs)
        case = view.case
        _answer_all(window, view.task_panel)
        seconds.append(paints.after(lambda: press(window, "Return")))
        assert view.case.id != case.id
    for _ in seconds:
        press(window, "Ctrl+Z")
    return {"next case": spread(seconds)}


def _scroll(window: Any) -> dict[str, Any]:
    table = window.current.page.table
    paints = Paints(table)
    bar = table.verticalScrollBar()
    return {"a jump": spread([paints.after(lambda: bar.setValue(random.randrange(bar.maximum()))) for _ in range(50)])}


def visit(window: Any, names: list[str]) -> dict[str, Any]:
    stalls = Stalls(window, time.thread_time)
    found = {}
    start = time.perf_counter()
    wait(lambda: hasattr(window.current, "pages"))
    found["opening"] = {"seconds": round(time.perf_counter() - start, 2), "stood still, ms": round(stalls.longest())}
    for name in names or ["overview", *(one for one in window.current._page_factories if one != "overview")]:
        window.run(f"page_{name}")
        if name == "overview":
            wait(lambda: hasattr(window.current.page, "next"))
            found["overview usable"] = round(time.perf_counter() - start, 2)
        wait(lambda: not window.shell.work.jobs)
        found[name] = {"seconds": round(time.perf_counter() - start, 2), "stood still, ms": round(stalls.longest())}
        if more := {"cases": _rule, "items": _scroll}.get(name):
            found[name] |= more(window) | {"then stood still, ms": round(stalls.longest())}
        found[name]["MB"], start = round(memory()), time.perf_counter()
    return found


def measure(study: object, *names: str) -> None:
    for name, figures in in_a_window(__file__, study, *names).items():
        print(f"  {name}: {figures}", flush=True)


if __name__ == "__main__":
    if sys.argv[1] == "--inside":
        drive(sys.argv[2], lambda window: visit(window, sys.argv[3:]))
    measure(*sys.argv[1:])
