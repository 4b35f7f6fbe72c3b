from urllib.parse import parse_qsl, urlencode

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dashboard.views.curves.scene import CURVE_FAMILIES, CurvesScene
from engine.complaints import for_viewers
from engine.errors import FewsightError

numbers = st.floats(-100, 100)


@settings(deadline=None, max_examples=50)
@given(
    family=st.sampled_from(list(CURVE_FAMILIES)),
    learners=st.lists(st.sampled_from(["maml", "np", "maml@mine"]), max_size=4),
    points=st.none() | st.lists(st.tuples(numbers, numbers), max_size=5),
    noise=st.none() | st.floats(0, 1),
    step=st.none() | st.integers(0, 100),
    bands=st.lists(st.sampled_from([50, 80, 95])),
    truth=st.booleans(),
)
def test_a_link_restores_its_scene_exactly(**fields):
    scene = CurvesScene(**fields)
    query = dict(parse_qsl(urlencode(scene.link()), keep_blank_values=True))
    assert CurvesScene.from_link(query) == scene


def test_a_link_carries_hand_set_parameters_and_sketches():
    scene = CurvesScene.from_link({"task": "amplitude:2.5"})
    assert scene.sampled.values["amplitude"] == 2.5
    sketched = CurvesScene.from_link(scene.changed(sketch=[(0, 0), (2, 4)]).link())
    x, y = sketched.support()
    assert y == pytest.approx(2 * x) and len(x) == 5


@pytest.mark.parametrize(
    ("link", "cause"),
    [
        ({"v": "2"}, "format '2'"),
        ({"family": "omniglot"}, "'omniglot' is not one of"),
        ({"shots": "51"}, "Shots"),
        ({"steps": "many"}, "Steps"),
        ({"points": "1:nan"}, "Points"),
        ({"points": "1:2:3"}, "Points"),
        ({"points": "1,2"}, "Points"),
        ({"points": "1:1e30"}, "Points"),
        ({"points": ",".join(["1:1"] * 201)}, "at most 200"),
        ({"sketch": "2:1,1:1"}, "left to right"),
        ({"task": "slope:1"}, "no parameter 'slope'"),
        ({"family": "sine-line", "task": "form:7"}, "form is 0 to 1"),
        ({"family": "gp-rbf", "task": "length:0"}, "above zero"),
        ({"bands": "42"}, "50, 80, 95"),
        ({"shotz": "3"}, "“Shotz” is not a setting"),
    ],
)
def test_a_malformed_link_is_refused_with_its_cause(link, cause):
    with pytest.raises(FewsightError) as refusal:
        CurvesScene.from_link(link)
    assert cause in for_viewers(refusal.value)
