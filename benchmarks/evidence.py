"""How long the Leaderboard and Studies pages take to open on a warm server.

python -m benchmarks.evidence
"""

import time
from statistics import median

from benchmarks import driver

REPEATS = 7
PAGES = {"Leaderboard": ".st-key-leaderboard-standings-0", "Studies": ".st-key-studies-main"}


def main() -> None:
    seconds: dict[str, list[float]] = {title: [] for title in PAGES}
    with driver.serving() as address, driver.chromium() as browser:
        page = browser.new_page(viewport=driver.LAPTOP)
        page.goto(address)
        page.wait_for_selector(".fs-curves .js-line", timeout=120_000)
        for _ in range(REPEATS + 1):
            for title, chart in PAGES.items():
                link = page.get_by_role("link", name=title)
                began = time.perf_counter()
                link.dispatch_event("click")
                page.wait_for_function(f"document.querySelector('{chart} .point')")
                seconds[title].append(time.perf_counter() - began)
                page.wait_for_timeout(1000)  # lets the rest of the page finish
    for title, (first, *warm) in seconds.items():
        print(f"{title}: {median(warm):.2f} s from click to chart ({first:.2f} s the first time)")


if __name__ == "__main__":
    main()
