from playwright.sync_api import expect

from benchmarks.driver import PHONE, settled
from tests.browser.acting import do, linked, linked_points, swipe, type_in_grid, visit, within

# Whether the first panel is more blue (class A) or more red (class C) at a place.
HUE = """([x, y]) => {
  const canvas = document.querySelector(".fs-panels canvas");
  const { data } = canvas.getContext("2d").getImageData(x * canvas.width, y * canvas.height, 1, 1);
  return data[2] > data[0] ? "blue" : "red";
}"""


def field(page, name):
    return page.get_by_label(name, exact=True)


def hue(page, across, down):
    return page.evaluate(HUE, [across, down])


def test_points_are_placed_dragged_typed_undone_and_kept_across_pages(page):
    page.goto("/classify?model=clusters/maml")
    settled(page, "plane")
    for part in (".fs-panels", ".fs-scrubber"):
        expect(page.locator(part)).to_be_in_viewport(ratio=1)
    panel = page.locator(".fs-panels canvas").nth(1)
    page.get_by_role("button", name="Clear", exact=True).click()
    expect(page.locator(".fs-headline")).to_contain_text("two or more classes")

    page.mouse.click(*within(panel, 0.5, 0.2))
    field(page, "Add to C").click()
    page.mouse.click(*within(panel, 0.5, 0.6))
    settled(page, "plane")
    assert (hue(page, 0.5, 0.2), hue(page, 0.5, 0.65)) == ("blue", "red")

    page.mouse.move(*within(panel, 0.5, 0.2))
    page.mouse.down()
    page.mouse.move(*within(panel, 0.5, 0.9), steps=6)
    page.wait_for_function(f"([x, y]) => ({HUE})([x, y]) === 'blue'", arg=[0.5, 0.95])
    do(page, page.mouse.up, view="plane")
    assert (hue(page, 0.5, 0.55), hue(page, 0.5, 0.9)) == ("red", "blue")

    assert round(linked_points(page)[0, 1]) == -4
    page.get_by_text("Table of points").click()
    do(page, type_in_grid, page, "4,5", view="plane")
    page.get_by_role("button", name="Clear", exact=True).click()
    expect(page.locator(".fs-point")).to_have_count(0)
    page.get_by_role("button", name="Undo").click()
    settled(page, "plane")
    field(page, "Adaptation step").press("Home")
    expect(page.locator(".fs-headline")).to_contain_text("Before adapting")

    page.get_by_role("link", name="Curves").click()
    settled(page, "curves")
    page.get_by_role("link", name="Classify").click()
    settled(page, "plane")
    expect(page.locator(".fs-point")).to_have_count(6)
    assert linked_points(page)[0, 0] == 4.5


def test_a_finger_draws_symbols_and_a_query_on_a_phone(new_page):
    page = new_page(viewport=PHONE, has_touch=True, is_mobile=True)
    page.goto("/classify?view=Sketch")
    settled(page, "sketch")

    def draw(name, *corners):
        field(page, name).scroll_into_view_if_needed()
        swipe(page, [within(field(page, name), *corner) for corner in corners])

    zigzag = (0.2, 0.4), (0.7, 0.4), (0.2, 0.85), (0.7, 0.85)
    page.get_by_role("button", name="Start blank").tap()
    expect(page.locator(".fs-headline")).to_have_text("Draw at least two symbols.")
    draw("Symbol A, example 1", (0.3, 0.3), (0.3, 0.9))
    draw("Symbol C, example 1", *zigzag)
    draw("Query", *zigzag)
    row = page.locator(".fs-sketch tbody tr", has_text="Neural Process")
    expect(row.locator("td").nth(2)).to_have_class("fs-best", timeout=30_000)
    expect(row.locator("td").nth(1)).to_have_text("–")
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]


def test_an_episode_marks_as_many_answers_right_as_its_accuracy_says(page):
    page.goto("/classify?view=Episodes")
    settled(page, "episodes")
    expect(page.get_by_role("button", name="Download it")).to_be_visible()
    expect(page.locator(".fs-sprite")).to_have_count(25)
    maml = page.locator(".fs-sheet tr", has_text="MAML")
    accuracy = page.get_by_label("Accuracy by step").evaluate("chart => chart.data[1].y.at(-1)")
    expect(maml.locator(".fs-right")).to_have_count(round(20 * accuracy))
    expect(maml.locator(".fs-wrong")).to_have_count(20 - round(20 * accuracy))
    field(page, "Adaptation step").press("Home")
    expect(maml.locator(".fs-right")).to_have_count(0)
    expect(field(page, "Embedding")).to_contain_text("At step 0")


def test_strokes_in_quick_succession_make_one_query_and_one_after_a_pause_begins_another(page):
    visit(page, "/classify?view=Sketch", "sketch")
    page.clock.install()
    page.clock.pause_at(
        page.evaluate("Date.now()") / 1000 + 1
    )  # so that a slow machine is no pause
    pad = field(page, "Query")

    def strokes_after(down):
        page.mouse.move(*within(pad, 0.2, down))
        page.mouse.down()
        page.mouse.move(*within(pad, 0.8, down))
        page.mouse.up()
        return pad.locator("path").get_attribute("d").count("M")

    assert [strokes_after(0.3), strokes_after(0.6)] == [1, 2]
    page.clock.resume()
    expect(pad).to_have_attribute("data-finished", "")
    page.wait_for_url("**query=*")
    assert strokes_after(0.5) == 1 and linked(page, "query")


def test_at_twenty_ways_the_scrubber_stays_in_sight(new_page):
    page = new_page(viewport={"width": 1280, "height": 720})
    visit(page, "/classify?view=Episodes&ways=20&learners=protonet", "episodes")
    expect(page.locator(".fs-scrubber")).to_be_in_viewport(ratio=1)
    page.locator(".fs-sprite").last.scroll_into_view_if_needed()
    expect(page.locator(".fs-scrubber")).to_be_in_viewport(ratio=1)
