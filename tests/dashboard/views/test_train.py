import json
import socket

import pytest
from streamlit.runtime.context import ContextProxy, StreamlitHeaders
from streamlit.testing.v1 import AppTest
from typer.testing import CliRunner

from dashboard import access, cli
from dashboard.app import server
from dashboard.live import models
from dashboard.views.train import actions
from engine.errors import FewsightError, Stopped
from engine.learners import learners_for
from engine.models import store
from engine.tasks import FAMILIES
from engine.training import jobs, monitor, quick, training_jobs
from tests.engine.training.helpers import DIVERGING, tiny

MAML = "train-sinusoid/maml"


def listen_on(monkeypatch, address):
    options = {"server.address": address, "server.allowedHosts": []}
    monkeypatch.setattr("streamlit.get_option", options.__getitem__)


@pytest.fixture(autouse=True)
def inline(home, monkeypatch):
    """Jobs run at once and in this process, on a tiny recipe. `stop_at` interrupts the next."""
    stop_at = []

    def launch(folder, status):
        def advance(done, total, activity):
            nonlocal status
            status = status.changed(done=done, total=total)
            if stop_at and done >= stop_at[0]:
                raise Stopped(stop_at.pop())

        try:
            arguments = jobs.Request.read(folder / jobs.REQUEST).arguments
            monitor.train_monitored(folder, advance, **arguments)
            status = status.changed(state="finished")
        except Stopped:
            status = status.changed(state="stopped")
        (folder / jobs.STATUS).write_bytes(status.encoded())

    shipped = quick.recipe_for
    monkeypatch.setattr(quick, "recipe_for", lambda n: tiny() if n == tiny().name else shipped(n))
    monkeypatch.setattr(jobs, "_launch", launch)
    monkeypatch.delenv("FEWSIGHT_JOBS", raising=False)
    listen_on(monkeypatch, "127.0.0.1")
    yield stop_at
    models.refresh()


def opened(**link):
    app = AppTest.from_string("from dashboard.views.train import show; show()", default_timeout=60)
    app.query_params.update(link)
    return app.run()


def press(app, name):
    app.button(f"train-{name}").click().run()
    assert not app.exception
    return app


def shown(app):
    assert not app.exception
    return json.loads(app.get("bidi_component")[0].proto.json)["data"]


def said(elements):
    return " ".join(element.value for element in elements).replace("\\", "")


def enter(app, key, value):
    kind = app.text_input if isinstance(value, str) else app.number_input
    return kind(key).set_value(value).run()


def test_the_empty_page_shows_what_training_changes_and_starts_a_run():
    app = opened()
    untrained, shipped = (json.loads(c.proto.json)["data"] for c in app.get("bidi_component"))
    assert untrained["figure"]["data"] != shipped["figure"]["data"]
    assert "trained in" in shown(press(app, "first"))["headline"]


def test_a_run_makes_the_model_that_the_form_describes():
    app = opened()
    enter(app, "train-name", "My Waves")
    enter(app, "train-sinusoid-amplitude-high", 2.0)
    enter(app, f"{MAML}-options-network-hidden", "5, 7")
    enter(app, f"{MAML}-clip", "")
    assert "MAML (my-waves) trained in" in shown(press(app, "start"))["headline"]
    recipe = store.cards()["sinusoid/maml@my-waves"].recipe
    assert recipe.ranges == {"amplitude": (0.1, 2)}
    assert (recipe.options["network"]["hidden"], recipe.stages[1].clip) == ([5, 7], None)
    changed = app.dataframe[0].value["Changed settings"][0]
    assert changed == "amplitude [0.1, 2.0], hidden [5, 7], clip none"


def test_a_run_that_skips_its_batches_says_so(inline):
    inline.append(4)
    app = opened().toggle(f"{MAML}-options-safety_net").set_value(False).run()
    for name in ("step_size", "steps"):
        enter(app, f"{MAML}-options-{name}", DIVERGING[name])
    assert "4 of 4 batches were skipped" in shown(press(app, "start"))["headline"]


def test_a_run_can_be_stopped_resumed_and_deleted(inline, home):
    inline.append(4)
    app = press(opened(), "start")
    assert "stopped at iteration 4 of 10" in shown(app)["headline"]
    assert "trained in" in shown(press(opened(), "resume"))["headline"]
    done = [done for done, _ in training_jobs.listed()[0].history.losses]
    assert done == sorted(set(done)) and {2, 4, 6, 10} <= set(done)
    assert not press(opened(), "delete").dataframe
    assert not [*home.rglob("*.json"), *home.rglob("*.safetensors")]


def test_runs_are_compared_and_the_address_remembers_the_one_on_show():
    app = press(opened(), "start")
    first = training_jobs.listed()[0].job.id
    press(enter(app, f"{MAML}-seed", 1), "start")
    legend = shown(app)["legend"][:2]
    assert [line["title"] for line in legend] == ["MAML (run-2)", "MAML (run-1)"]
    assert legend[0]["dash"] != legend[1]["dash"]
    assert [len(chart["figure"]["data"]) for chart in shown(app)["charts"][1:]] == [2, 2]
    assert "run-1" in shown(opened(run=first))["headline"]
    assert "run-2" in shown(opened(run="gone"))["headline"]


def test_the_same_settings_never_train_twice_and_a_name_is_never_reused():
    app = press(press(opened(), "start"), "start")
    assert len(training_jobs.listed()) == 1
    assert "from the cache" in shown(press(enter(app, "train-name", "copy"), "start"))["headline"]
    press(enter(app, f"{MAML}-seed", 1), "start")
    assert "sinusoid/maml@copy is taken" in said(app.warning)
    press(enter(app, "train-name", "paper"), "start")
    assert "sinusoid/maml@paper is taken" in said(app.warning)


@pytest.mark.parametrize(
    ("key", "value", "reason"),
    [
        (f"{MAML}-iterations", 0, "iterations: Input should be greater than or equal to 1"),
        (f"{MAML}-learning_rate", 5.0, "learning_rate: Input should be less than or equal to 1"),
        (f"{MAML}-options-steps", 21, "steps: Input should be less than or equal to 20"),
        (f"{MAML}-options-network-hidden", "wide", "hidden.0: Input should be a valid integer"),
        (f"{MAML}-shots", "9, 2", "the lower end is above the upper one"),
        (f"{MAML}-tasks", 4000, "80,000 examples; the limit here is 50,000"),
        (f"{MAML}-shots", "1, 4000", "A task would hold 4,010 examples"),
        (f"{MAML}-options-network-hidden", "1024, 1024", "weights at once; the limit here"),
        ("train-sinusoid-amplitude-low", 6.0, "must rise from low to high"),
        ("train-name", "../up", "A name takes the letters"),
    ],
)
def test_a_bad_setting_is_refused_with_the_reason(key, value, reason):
    app = enter(opened(), key, value)
    assert reason in said(app.error)
    assert app.button("train-start").disabled


@pytest.mark.parametrize("learner", ["lstm-optimiser", "meta-lstm"])
def test_a_learned_optimisers_state_counts_towards_the_memory_limit(learner):
    recipe = quick.quick_recipe("sinusoid", learner)
    quick.check(recipe)
    with pytest.raises(FewsightError, match="weights at once"):
        quick.check(recipe.changed(options=recipe.options | {"network": {"hidden": (512, 512)}}))


def test_a_missing_data_set_is_named_before_anything_starts():
    app = opened().selectbox("train-family").set_value("omniglot").run()
    assert "fewsight data" in said(app.error) and app.button("train-start").disabled


@pytest.mark.parametrize("kind", sorted({family.kind for family in FAMILIES.values()}))
def test_every_learner_is_offered_with_defaults_that_pass_through_the_form(kind, monkeypatch):
    started = []
    monkeypatch.setattr(actions, "start", started.append)
    family = next(family for family in FAMILIES.values() if family.kind == kind)
    monkeypatch.setattr(type(family), "fingerprint", lambda self: "")
    app = opened().selectbox("train-family").set_value(family.name).run()
    learners = [name for name, each in learners_for(family).items() if each.trained]
    for learner in learners:
        expected = quick.quick_recipe(family.name, learner)
        if expected.iterations:
            app.selectbox("train-learner").set_value(learner)
            assert not press(app, "start").error
            assert started[-1] == expected
    assert len(started) >= 2


@pytest.mark.parametrize("button", ["start", "resume", "delete"])
def test_an_open_server_refuses_even_a_press_of_a_disabled_button(inline, monkeypatch, button):
    inline.append(2)
    app = enter(press(opened(), "start"), f"{MAML}-seed", 1)
    before = jobs.listed()
    listen_on(monkeypatch, "0.0.0.0")
    press(app, button)
    assert app.button(f"train-{button}").disabled and "--allow-jobs" in said(app.info)
    assert jobs.listed() == before


def test_a_failure_reaches_other_machines_without_the_servers_folders(inline, home, monkeypatch):
    inline.append(2)
    press(opened(), "start")
    (job,) = jobs.listed()
    reason = f"Could not read {home}/a/b.json, /opt/lab/c.py or C:\\Lab\\d.py of sinusoid/maml."
    failed = job.status.changed(state="failed", reason=reason)
    (job.folder / jobs.STATUS).write_bytes(failed.encoded())
    assert shown(opened())["headline"].endswith(reason)
    listen_on(monkeypatch, "0.0.0.0")
    assert shown(opened())["headline"].endswith("…/a/b.json, …/c.py or …\\d.py of sinusoid/maml.")


def test_an_action_checks_access_itself(monkeypatch):
    listen_on(monkeypatch, "0.0.0.0")
    monkeypatch.setattr("streamlit.rerun", lambda: None)
    monkeypatch.setattr("streamlit.session_state", {})
    actions.attempt(pytest.fail, "The action ran.")
    assert "open to other machines" in actions.take_problem()


@pytest.mark.parametrize(
    ("address", "headers", "setting", "allowed"),
    [
        ("127.0.0.1", {"Origin": "http://localhost:8501"}, "", True),
        ("::1", {"Origin": "http://[::1]:8501"}, "", True),
        ("127.0.0.1", {}, "off", False),
        ("0.0.0.0", {"Origin": "http://localhost:8501"}, "", False),
        (None, {}, "", False),
        ("0.0.0.0", {}, "on", True),
        ("127.0.0.1", {"x-forwarded-for": "203.0.113.5"}, "", False),
        ("127.0.0.1", {"Origin": "https://fewsight.example"}, "", False),
        ("127.0.0.1", {"Origin": "https://fewsight.example"}, "on", True),
    ],
)
def test_who_may_act(monkeypatch, address, headers, setting, allowed):
    monkeypatch.setenv("FEWSIGHT_JOBS", setting)
    monkeypatch.setattr(ContextProxy, "headers", StreamlitHeaders(headers.items()))
    listen_on(monkeypatch, address)
    assert (access.refusal() is None) is allowed


@pytest.mark.parametrize(
    ("address", "option", "allowed"),
    [("0.0.0.0", "--allow-jobs", True), ("127.0.0.1", "--no-jobs", False)],
)
def test_the_operator_has_the_last_word(monkeypatch, address, option, allowed):
    monkeypatch.setenv("FEWSIGHT_JOBS", "")
    monkeypatch.setattr(server, "serve", lambda host, port: None)
    listen_on(monkeypatch, address)
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = str(probe.getsockname()[1])
    assert CliRunner().invoke(cli.app, [option, "--port", port]).exit_code == 0
    assert (access.refusal() is None) is allowed
