import pytest
from playwright.sync_api import expect

REDRAWN = """async (yaxis) => {
  const { Chart } = await import("/assets/ui/web/chart.js");
  const element = document.body.appendChild(document.createElement("div"));
  element.style.cssText = "width: 400px; height: 300px";
  const chart = new Chart(element);
  for (const y of [[0, 1], [0, 50]]) {
    const layout = { xaxis: { range: [0, 1] }, yaxis };
    chart.draw({ data: [{ x: [0, 1], y, mode: "lines" }], layout });
    await chart.drawn;
  }
  return element._fullLayout.yaxis.range[1];
}"""


@pytest.mark.parametrize(("axis", "top"), [({}, 50), ({"range": [0, 2]}, 2)])
def test_an_axis_follows_new_numbers_unless_it_has_a_range(page, axis, top):
    page.goto("/studies", wait_until="networkidle")
    assert page.evaluate(REDRAWN, axis) == pytest.approx(top, rel=0.1)


SQUEEZED = """async () => {
  const { Chart } = await import("/assets/ui/web/chart.js");
  const element = document.body.appendChild(document.createElement("div"));
  Object.assign(element, { id: "squeezed", style: "width: 16px; height: 300px" });
  const chart = new Chart(element);
  const layout = { margin: { l: 56, r: 8 }, xaxis: { title: { text: "Day", standoff: 6 } } };
  chart.draw({ data: [{ x: [1000, 9000], y: [0, 1] }], layout });
  await chart.drawn;
  element.style.width = "400px";
}"""


def test_a_squeezed_chart_logs_no_error_and_is_drawn_once_it_has_room(page):
    page.goto("/studies", wait_until="networkidle")
    page.evaluate(SQUEEZED)
    expect(page.locator("#squeezed .xtitle")).to_have_text("Day")


EMPTIED = """async () => {
  const { Chart } = await import("/assets/ui/web/chart.js");
  const element = document.body.appendChild(document.createElement("div"));
  element.style.cssText = "width: 400px; height: 300px";
  const [chart, counts] = [new Chart(element), []];
  for (const x of [[0.2, 0.8], []]) {
    const layout = { xaxis: { range: [0, 1] }, yaxis: { range: [0, 1] } };
    chart.draw({ data: [{ x, y: x, mode: "markers" }], layout });
    await chart.drawn;
    counts.push(element.querySelectorAll(".point").length);
  }
  return counts;
}"""


def test_a_trace_that_is_emptied_leaves_no_markers_behind(page):
    page.goto("/studies", wait_until="networkidle")
    assert page.evaluate(EMPTIED) == [2, 0]
