import pytest
from playwright.sync_api import expect
from typer.testing import CliRunner

from benchmarks.driver import settled
from dashboard.cli import app
from dashboard.figures import methods
from dashboard.presenting.stops import stops
from engine.studies import STUDIES
from tests.browser.acting import do, tool, visit

MARKUP = '<img src=x onerror="window.ran=1"></script><b>{{ 7 * 7 }}</b>'
PATIENCE = 60_000


@pytest.fixture
def read(browser):
    """Opens a report from the disk, with no network."""
    context, trouble = browser.new_context(offline=True), []

    def open_report(path):
        page = context.new_page()
        page.on("pageerror", lambda error: trouble.append(str(error)))
        page.on("console", lambda line: line.type == "error" and trouble.append(line.text))
        page.goto(path.as_uri())
        page.wait_for_selector('body[data-state="settled"]', timeout=PATIENCE)
        return page

    yield open_report
    context.close()
    assert trouble == []


def test_every_methods_formula_renders(page):
    page.goto("/")
    settled(page, "curves")
    page.get_by_role("button", name="Methods").click()
    guide = page.get_by_role("dialog")
    for group, members in methods.grouped().items():
        guide.get_by_text(methods.GROUPS[group].title, exact=True).click()
        expect(guide.get_by_text(members[-1].idea).last).to_be_visible()
        expect(guide.locator(".katex-display")).to_have_count(len(members))
        # KaTeX paints a command that it does not know in red, and carries on.
        expect(
            guide.locator('.katex-error, .katex [style*="204, 0, 0"], .katex [style*="cc0000"]')
        ).to_have_count(0)


def test_a_clicker_walks_the_whole_tour_and_every_stop_fits_a_projector(new_page):
    page = visit(new_page(viewport={"width": 1280, "height": 720}))
    tool(page, "tour").click()
    banner = page.locator(".st-key-tour")
    marks = {"curves": ".fs-main", "classify": ".fs-sketch .fs-body", "learn": ".fs-plate"}
    for index, stop in enumerate(stops()):
        if index:
            page.keyboard.press("PageDown" if index % 2 else "ArrowRight")
        expect(banner).to_contain_text(f"{stop.title}.")
        expect(page.locator(marks.get(stop.page, ".fs-figure .fs-stage")).first).to_be_in_viewport(
            ratio=1
        )
        expect(page.get_by_test_id("stAlert")).to_have_count(0)
    page.keyboard.press("PageUp")
    expect(banner).to_contain_text(stops()[-2].title)
    page.locator(".st-key-tour-leave button:visible").click()
    expect(banner).to_have_count(0)


def test_the_tours_sentence_goes_with_its_scene(page):
    first, second, *_ = stops()
    banner = visit(page, "/?tour").locator(".st-key-tour")
    do(page, page.keyboard.press, "PageDown")
    expect(banner).to_contain_text(second.sentence)
    page.go_back()
    expect(banner).to_contain_text(first.sentence)
    page.get_by_role("link", name="Studies").click()
    expect(banner).to_contain_text("The tour is paused.")
    banner.get_by_role("button", name="Resume").click()
    expect(banner).to_contain_text(first.sentence)


def test_the_warning_about_the_bands_shows_on_a_short_screen(new_page):
    page = visit(new_page(viewport={"width": 1366, "height": 650}), "/?tour")
    expect(page.locator(".st-key-tour")).to_be_visible()
    for _ in range(4):  # with no pause, and none is lost
        page.keyboard.press("PageDown")
    expect(page.get_by_text("do not trust the bands")).to_be_in_viewport(ratio=1)


def test_on_a_narrow_screen_every_tool_has_a_tooltip(new_page):
    page = visit(new_page(viewport={"width": 1100, "height": 720}))
    hints = {"tour": "live scenes", "methods": "idea and rule", "pin": "Pin this scene"}
    for name, hint in (hints | {"report": "Your report", "present": "large type"}).items():
        tool(page, name).hover()
        expect(page.get_by_test_id("stTooltipContent").filter(has_text=hint)).to_be_visible()


def test_presenter_mode_has_large_type_no_settings_and_live_presets(page):
    size = "parseFloat(getComputedStyle(document.querySelector('.fs-scores')).fontSize)"
    page.goto("/?present")
    settled(page, "curves")
    large = page.evaluate(size)
    expect(page.get_by_text("Task family")).to_be_hidden()
    page.get_by_role("button", name="One point").click()
    expect(page.locator(".fs-headline")).to_contain_text("From 1 point")
    tool(page, "present").click()
    expect(page.get_by_text("Task family")).to_be_visible()
    # The sidebar can return before the rerun has taken the large type away.
    page.wait_for_function(f"large => large > 1.25 * {size}", arg=large)


def test_pins_from_two_pages_animate_offline_and_text_stays_text(page, read, tmp_path):
    page.goto("/")
    settled(page, "curves")
    tool(page, "pin").click()
    expect(page.locator(".st-key-tools-report")).to_contain_text("(1)")
    page.get_by_role("link", name="Leaderboard").click()
    page.locator(".fs-figure").first.get_by_role("button", name="Pin").click()
    page.get_by_role("button", name="Report (2)").click()
    for field in (page.get_by_placeholder("Add a caption").first, page.get_by_label("Title")):
        field.fill(MARKUP)  # with no Enter and no pause before the press
    with page.expect_download() as started:
        page.get_by_role("button", name="Download", exact=True).click()
    started.value.save_as(tmp_path / "report.html")

    report = read(tmp_path / "report.html")
    assert report.locator("h1, .caption").all_inner_texts() == [MARKUP, MARKUP]
    assert report.evaluate("window.ran") is None
    assert report.locator("article").nth(1).locator(".scatterlayer .point").count() > 5
    lines = report.locator(".fs-main .js-line")
    last = lines.evaluate_all("lines => lines.map(line => line.getAttribute('d'))")
    report.locator(".fs-main input[type=range]").fill("0")
    expect(report.locator(".fs-headline")).to_contain_text("Before adapting")
    assert lines.evaluate_all("lines => lines.map(line => line.getAttribute('d'))") != last


def test_the_standard_report_draws_every_study(read, tmp_path):
    path = tmp_path / "standard.html"
    assert CliRunner().invoke(app, ["report", "--out", str(path)]).exit_code == 0
    report = read(path)
    for study in STUDIES.values():
        section = report.locator("article", has=report.get_by_role("heading", name=study.question))
        assert section.locator(".js-line").count() > 1


def test_a_row_opens_its_worst_episode_on_the_plane_with_the_same_score(page):
    page.goto("/leaderboard?family=clusters")
    button = page.get_by_role("button", name="Worst episode")
    stated = float(button.inner_text(timeout=PATIENCE).split(":")[1].strip(" %"))
    button.click()
    settled(page, "plane")
    expect(page.locator(".fs-panels data").first).to_have_text(f"{stated:.0f}%")
