"""Retake the manual's picture of the Curves page: `python -m benchmarks.screenshot`."""

from pathlib import Path

from benchmarks import driver

if __name__ == "__main__":
    with driver.serving() as address, driver.chromium() as browser:
        page = browser.new_page(viewport=driver.LAPTOP, device_scale_factor=1.5)
        page.goto(address)
        page.wait_for_selector('.fs-curves[data-state="settled"]', timeout=120_000)
        page.wait_for_load_state("networkidle")
        page.screenshot(path=Path(__file__).parents[1] / "docs/images/curves.png")
