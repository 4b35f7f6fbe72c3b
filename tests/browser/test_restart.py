from playwright.sync_api import expect

from benchmarks import driver
from benchmarks.driver import settled
from tests.browser.acting import do, tool, visit, within

SLOW = {"timeout": 90_000}


def test_open_pages_recover_their_scenes_from_a_new_server(browser, tmp_path):
    port = driver.free_port()

    def server():
        return driver.listening(
            [*driver.FEWSIGHT, str(port)], port, {"FEWSIGHT_HOME": str(tmp_path)}
        )

    # Not the `new_page` fixture: a browser logs errors for as long as the server is away.
    with browser.new_context(
        base_url=f"http://127.0.0.1:{port}", viewport=driver.LAPTOP
    ) as context:
        curves, plane, sketch = (context.new_page() for _ in range(3))
        with server():
            plane.goto("/classify")
            settled(plane, "plane")
            panels = plane.locator(".fs-panels canvas")
            kept = panels.count() - 1
            plane.get_by_role("combobox", name="Learners").press("Backspace")
            plane.keyboard.press("Escape")
            expect(panels).to_have_count(kept, **SLOW)
            plane.get_by_role("button", name="Clear", exact=True).click()
            for letter, share in (("A", 0.3), ("B", 0.7)):
                plane.get_by_label(f"Add to {letter}", exact=True).click()
                box = panels.first.bounding_box()
                plane.mouse.click(box["x"] + box["width"] / 2, box["y"] + share * box["height"])
            expect(plane.locator(".fs-headline")).to_contain_text("From 2 points", **SLOW)
            settled(plane, "plane")

            sketch.goto("/?tour")
            banner = sketch.locator(".st-key-tour")
            banner.get_by_role("button", name="Next").click(**SLOW)
            expect(banner).to_contain_text("2/", **SLOW)
            sketch.get_by_role("link", name="Classify").click()
            sketch.get_by_role("radio", name="Sketch").click(**SLOW)
            settled(sketch, "sketch")
            opening = sketch.locator(".fs-headline").inner_text()
            sketch.get_by_role("button", name="Write D as the query").click()
            settled(sketch, "sketch")
            verdict = sketch.locator(".fs-headline").inner_text()
            assert verdict != opening

            tool(sketch, "pin").click()
            expect(tool(sketch, "report")).to_contain_text("(1)")

            visit(curves, "/?learners=np&shots=2&suggest=1&present")
            do(curves, curves.get_by_role("button", name="Measure here").click)
            link = curves.url

            for page in (curves, plane, sketch):  # only an answer from the next server removes this
                page.locator(".fs-headline").evaluate("line => line.firstChild.data = 'Waiting'")

        # A click while the server is away waits for the next one.
        plane.mouse.click(*within(panels.first, 0.25, 0.5))

        with server():
            expect(curves.locator(".fs-headline")).to_contain_text("3 points", **SLOW)
            expect(plane.locator(".fs-headline")).to_contain_text("From 3 points", **SLOW)
            expect(panels).to_have_count(kept)
            expect(curves.get_by_role("button", name="Exit")).to_be_visible(**SLOW)
            assert curves.url == link  # so the last message was not obeyed a second time

            expect(sketch.locator(".fs-headline")).to_have_text(verdict, **SLOW)
            expect(banner).to_contain_text("2/", **SLOW)
            expect(sketch.get_by_role("button", name="Take the tour")).to_have_count(0)

            curves.get_by_role("button", name="Measure here").click()
            expect(curves.locator(".fs-headline")).to_contain_text("4 points", **SLOW)

            # The next morning, with no link: the same browser finds its sketch, pin and mode.
            morning = visit(context.new_page(), "/classify", "sketch")
            expect(morning.locator(".fs-headline")).to_have_text(verdict)
            morning.get_by_role("button", name="Exit").click()
            expect(tool(morning, "report")).to_contain_text("(1)")
