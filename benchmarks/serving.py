"""A served store: what HTTP adds to a look-up, many clients at once, and the explorer's sliders."""

from __future__ import annotations

import argparse
import random
import shutil
import statistics
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from urllib.parse import urlencode

from playwright.sync_api import sync_playwright

import hitherto
from report import median_ms, print_table, serving

_PEOPLE, _CLIENTS = 20_000, 16
_DRAG = """async name => {
    const slider = document.querySelector(`[type=range][aria-label="${name}"]`), times = [];
    const [first, last] = [Number(slider.min), Number(slider.max)];
    for (let step = 1; step < 50; step++) {
        const drawn = new Promise(done => new MutationObserver(
            () => document.body.dataset.state === "drawn" && done()
        ).observe(document.body, {attributeFilter: ["data-state"]}));
        const started = performance.now();
        slider.value = first + (last - first) * step / 50;
        slider.dispatchEvent(new Event("input"));
        await drawn;
        await new Promise(requestAnimationFrame);
        times.push(performance.now() - started);
    }
    return times;
}"""

Line = tuple[str, object]


def look_up_ms(db: hitherto.Database) -> float:
    people = (f"Person {n}" for n in random.Random(0).sample(range(_PEOPLE), 500))
    return median_ms(lambda who: db.query("about $who as-of 2020", who=who), people)


def client(url: str, until: float, number: int) -> int:
    """Writes, and reads each write back. Returns how many it wrote."""
    written = 0
    with hitherto.connect(url) as db:
        while time.monotonic() < until:
            written += 1
            name = f"Client {number} {written}"
            db.run('assert works_at($who, "Busy")', who=name)
            assert len(db.query("about $who", who=name)) == 1
    return written


def calls(store: Path, duration: float) -> Iterator[Line]:
    with hitherto.open(store) as db:
        rows = (
            {
                "person": f"Person {n % _PEOPLE}",
                "firm": "Hub" if n < _PEOPLE else f"Firm {n % 997}",
                "start": 1990 + n % 35,
            }
            for n in range(5 * _PEOPLE)
        )
        db.import_table(
            rows, predicate="works_at", label="{person} works at {firm}", valid_from="start"
        )
        hub = db.query('find works_at(_, ?f) where ?f.name = "Hub" limit 1')[0].f.id
        yield "look-up in process, ms", look_up_ms(db)
    with serving(store) as url, hitherto.connect(url) as db:
        yield "look-up over HTTP, ms", look_up_ms(db)
        with ThreadPoolExecutor(_CLIENTS) as threads:
            written = sum(
                threads.map(partial(client, url, time.monotonic() + duration), range(_CLIENTS))
            )
        yield f"writes acknowledged to {_CLIENTS} clients in {duration:g} s", written
        yield "of those, stored", len(db.query('about "Busy"'))
        yield from sliders(url, hub, f"a hub of {_PEOPLE:,}")


def sliders(url: str, entity: str, name: str) -> Iterator[Line]:
    """Times each slider from input to picture, round an entity, or on the overview for none."""
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page()
        page.goto(f"{url}/#{urlencode({'entity': entity})}")
        page.wait_for_selector("body[data-state=drawn]")
        for slider in ("true at", "known at"):
            times = page.evaluate(_DRAG, slider)
            yield f"{slider}, {name}: median ms", float(statistics.median(times))
            yield f"{slider}, {name}: slowest ms", float(max(times))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=60)
    parser.add_argument(
        "--explore",
        nargs="+",
        metavar=("DB", "ID"),
        help="also drag on this store's overview, and round these entities",
    )
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        lines = list(calls(Path(folder, "store"), arguments.seconds))
    if arguments.explore:
        store, *entities = arguments.explore
        with serving(Path(store)) as url:
            for entity in "", *entities:
                lines += sliders(url, entity, entity or "the overview")
    print_table([{"measure": name, "figure": figure} for name, figure in lines])


if __name__ == "__main__":
    main()
