import os
import time

import pytest

from dashboard import access
from dashboard.figures.section import Section, Table
from dashboard.live.state import KEPT_DEPTH, SceneState
from dashboard.views.curves.scene import CurvesScene
from dashboard.workspace import cookie, pins, store
from dashboard.workspace.store import Workspace
from engine.errors import FewsightError
from tests.dashboard.views.pages import edit, open_page, painted, press, said, send, widget

pytestmark = pytest.mark.usefixtures("home")


def workspace(secret="a", *, limited=False):
    return Workspace.of(secret, limited=limited)


def tab(**changes):
    state = SceneState(CurvesScene, workspace())
    if changes:
        state.change(**changes)
        state.keep()
    return state


def test_a_new_visit_finds_the_scene_its_undo_the_pins_and_the_mode(browser_cookie):
    app = edit(edit(open_page("curves"), sketch=[[0, 0], [2, 4]]), shots=2)
    press(press(app, "Pin"), "Present")
    again = open_page("curves")
    assert painted(again)["scene"] == painted(app)["scene"]
    assert widget(again, "Report (1)") and widget(again, "Exit")
    assert painted(send(again, "undo"))["scene"]["shots"] == 5

    browser_cookie.append(cookie.new_secret())
    other = open_page("curves")
    assert painted(other)["scene"]["sketch"] == [] and widget(other, "Report")


def test_a_link_does_not_lose_the_work_that_was_on_show(browser_cookie):
    edit(open_page("curves"), sketch=[[0, 0], [2, 4]])
    linked = open_page("curves", family="amplitude")
    assert painted(send(linked, "undo"))["scene"]["sketch"] == [[0, 0], [2, 4]]


def test_one_who_only_looks_leaves_nothing_on_the_server(browser_cookie, home):
    for page in ("curves", "classify", "leaderboard", "train"):
        open_page(page)
    assert not (home / "visitors").exists()


def test_two_tabs_do_not_overwrite_each_others_scenes():
    first, second = tab(), tab()
    for state, shots in ((first, 1), (second, 2)):
        state.change(shots=shots)
        state.keep()
    later = tab()
    assert later.scene.shots == 2
    assert "1" in [entry.link["shots"] for entry in later.past]


def test_only_the_latest_scenes_are_kept():
    state = tab()
    for seed in range(2 * KEPT_DEPTH):
        state.change(seed=seed)
        state.keep()
    assert [int(e.link["seed"]) for e in tab().entries()] == list(range(KEPT_DEPTH, 2 * KEPT_DEPTH))


@pytest.mark.parametrize("content", [b"{", b'{"format": 99}'])
def test_a_record_that_cannot_be_read_is_not_overwritten_and_the_visitor_is_told(content):
    (path := workspace("b").room_for("scenes/curves.json", 0)).write_bytes(content)
    state = SceneState(CurvesScene, workspace("b"))
    state.change(shots=1)
    state.keep()
    assert content in [each.read_bytes() for each in path.parent.iterdir()]
    assert "could not be opened" in state.workspace.problem


def test_a_shared_server_states_its_terms_and_holds_to_its_quota(browser_cookie, monkeypatch):
    monkeypatch.setattr(access, "open_to_others", lambda: True)
    app = press(open_page("curves"), "Report")
    assert "up to 250 MB, for 30 days" in said(app.caption)
    monkeypatch.setattr(store, "QUOTA_BYTES", 1000)
    assert "will not outlast this visit" in said(press(app, "Pin").toast)
    assert widget(app, "Report (1)") and app.session_state["workspace"].size() <= 1000


def test_only_a_shared_server_has_a_limit_for_all_its_visitors(monkeypatch):
    monkeypatch.setattr(store, "TOTAL_BYTES", 150)
    workspace("owner").write("file", bytes(100))
    workspace("owner").write("other", bytes(100))
    with pytest.raises(FewsightError, match="no more room"):
        workspace("guest", limited=True).write("file", bytes(1))


def test_work_expires_on_a_shared_server_only_and_a_visit_renews_it():
    names = ("owner", "gone", "back")
    kept = {name: workspace(name, limited=name != "owner") for name in names}
    long_ago = time.time() - (store.EXPIRY_DAYS + 1) * 86_400
    for each in kept.values():
        each.write("file", b"work")
        for path in each.folder.iterdir():
            os.utime(path, (long_ago, long_ago))
    workspace("back", limited=True)
    store.delete_expired()
    assert [name for name in names if kept[name].folder.exists()] == ["owner", "back"]


def test_pins_keep_their_order_captions_and_tables_through_a_removal():
    mine = workspace()
    sections = [Section(title=title, table=Table(["a"], [["1"]])) for title in "ABC"]
    assert pins.add(mine, sections, "studies", {}) and not pins.add(mine, sections[:1], "", {})
    second = pins.outline(mine).pins[1].id
    pins.caption(mine, second, "Mine")
    pins.remove(mine, second)
    assert [each.title for each in pins.sections(mine)] == ["A", "C"]
    pins.restore(mine)
    found = pins.sections(mine)
    assert [(each.title, each.caption) for each in found] == [("A", ""), ("B", "Mine"), ("C", "")]
    assert found[1].table == sections[1].table


def test_a_full_report_refuses_another_pin():
    pins.add(workspace(), [Section(title=str(n)) for n in range(pins.MOST)], "", {})
    with pytest.raises(FewsightError, match="holds 30 pins"):
        pins.add(workspace(), [Section(title="More")], "", {})


def test_another_tab_does_not_write_forgotten_work_back(browser_cookie, home):
    first = edit(open_page("curves"), sketch=[[0, 0], [2, 4]])
    press(open_page("your_data"), "Forget it all")
    assert painted(edit(first, step=2))["scene"]["sketch"] == []
    assert not [*home.glob("visitors/*")]


def test_what_one_tab_undoes_is_still_there_for_another():
    tab(shots=1)
    (second := tab()).receive({"action": "undo"})
    second.keep()
    assert [entry.link["shots"] for entry in tab().entries()] == ["1", "5"]


def test_pinning_a_removed_chart_again_brings_its_caption_back():
    mine, section = workspace(), Section(title="A")
    pins.add(mine, [section], "", {})
    (pin,) = pins.outline(mine).pins
    pins.caption(mine, pin.id, "Mine")
    pins.remove(mine, pin.id)
    pins.add(mine, [section], "", {})
    assert [each.caption for each in pins.sections(mine)] == ["Mine"]
