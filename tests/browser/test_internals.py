"""What Fewsight takes from Streamlit and Plotly beyond their documentation is still there."""

import re
from importlib.resources import files
from pathlib import Path

from streamlit import config, runtime
from streamlit.runtime.memory_uploaded_file_manager import MemoryUploadedFileManager
from streamlit.runtime.scriptrunner import ScriptRunContext
from streamlit.web.server.starlette import starlette_routes

from benchmarks.driver import settled
from dashboard import assets
from dashboard.internals import streamlit as internals


def ours(*suffixes):
    paths = (path for path in assets.ROOT.rglob("*") if path.suffix in suffixes)
    return {path: path.read_text(encoding="utf-8") for path in paths}


def test_streamlits_python_has_what_is_taken_from_it(monkeypatch, tmp_path):
    assert internals.index_page("<!-- ours -->").count("<!-- ours -->") == 1
    assert f"/{starlette_routes.BASE_ROUTE_UPLOAD_FILE}/" == internals.UPLOAD_ROUTE
    assert {"uploaded_file_mgr", "session_id"} <= ScriptRunContext.__annotations__.keys()
    assert callable(runtime.Runtime.is_active_session)
    assert callable(MemoryUploadedFileManager.remove_file)
    monkeypatch.setattr(config, "_main_script_path", None)
    internals.read_settings_beside(tmp_path / "app.py")
    assert Path(config.get_config_files("config.toml")[-1]).parent == tmp_path / ".streamlit"


def test_streamlits_page_has_every_name_that_the_styles_and_scripts_use():
    scripts = Path(str(files("streamlit") / "static")).rglob("*.js")
    theirs = b"".join(path.read_bytes() for path in scripts)
    names = r"\bst[A-Z]\w+|data-(?:stale|tag-index|test-script-state)"
    names += "|WEBSOCKET_CONNECTED|notRunning"
    used = set(re.findall(names, "".join(ours(".css", ".js", ".py").values())))
    assert {"stSidebar", "stSkeleton", "data-tag-index"} < used
    assert {name for name in used if name.encode() not in theirs} == set()


def test_no_other_script_reaches_into_either_library():
    reaching = re.compile(r"\._full|\.js-(line|fill)|\bst[A-Z]\w+")
    found = {path.name for path, code in ours(".js").items() if reaching.search(code)}
    assert found == {"plotly.js", "streamlit.js"}


def test_plotly_draws_a_chart_as_the_quick_updates_expect(page):
    page.goto("/?learners=maml&points=0:1")
    settled(page, "curves")
    found = page.evaluate(
        """async () => {
          const { autoranges, panels, drawnTrace } = await import("./assets/ui/web/plotly.js");
          const { Plotly } = await import("./assets/ui/web/chart.js");
          const plot = document.body.appendChild(document.createElement("div"));
          const range = [0, 10], margin = { l: 20, r: 0, t: 0, b: 30 };
          const traces = [
            { x: [0, 5, 9], y: [0, 9, 0], mode: "lines", fill: "toself" },
            { x: [1, 2], y: [1, 2], mode: "text", text: ["a", "b"] },
          ];
          const layout = { width: 220, height: 130, margin, xaxis: { range }, yaxis: { range } };
          await Plotly.newPlot(plot, traces, { ...layout, showlegend: false });
          const [line, text, [panel]] = [drawnTrace(plot, 0), drawnTrace(plot, 1), panels(plot)];
          return {
            pixels: [line.across(5), line.up(10), ...panel.toPixel([5, 5])],
            data: panel.toData([220, 0]),
            box: [panel.left, panel.top, panel.width, panel.height],
            elements: [line.lines.length, Boolean(line.fill), text.labels.length, autoranges(plot)],
          };
        }"""
    )
    assert found == {
        "pixels": [100, 0, 120, 50],
        "data": [10, 10],
        "box": [20, 0, 200, 100],
        "elements": [1, True, 2, False],
    }
