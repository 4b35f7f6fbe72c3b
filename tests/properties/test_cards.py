"""Whatever a model's card says, the model answers or is refused with a message."""

import copy
import json
import shutil
from contextlib import suppress
from functools import reduce
from operator import getitem
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import engine
from engine import FewsightError
from engine.models import store

RELEASED = Path(__file__).parents[1] / "released/1"
GONE = object()
ODD = [GONE, None, True, 0, -1, 1, 2, 0.5, 1e-300, 1e300, 2**70, float("nan"), "", "np", "../a"]
ODD += ["omniglot", "clusters", "table", "\0", [], [0], [2, 1], [[]], {}, {"amplitude": [0, 1e300]}]


def places(value, path=()):
    """The path to every value in a JSON document."""
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield (*path, key)
            yield from places(item, (*path, key))


def edited(card, path, value):
    card = copy.deepcopy(card)
    parent = reduce(getitem, path[:-1], card)
    if value is GONE:
        del parent[path[-1]]
    else:
        parent[path[-1]] = value
    return card


def use(folder, content):
    (folder / "card.json").write_bytes(content)
    store.cards()
    with suppress(FewsightError):
        prediction = engine.load(folder, device="cpu").adapt([1, 2], [3, 4], 1).predict([0, 1, 5])
        assert prediction.mean.shape == (3,)


@pytest.fixture(params=["models/sinusoid/maml@old", "models/sinusoid/np@old", "table"])
def stored(request, home, monkeypatch):
    """A model's folder, alone in the store, and its card."""
    monkeypatch.setattr(store, "SHIPPED", home / "nothing")
    folder = shutil.copytree(RELEASED / request.param, home / request.param)
    return folder, (folder / "card.json").read_bytes()


@given(st.data())
def test_a_card_with_any_value_in_any_place(stored, data):
    folder, card = stored[0], json.loads(stored[1])
    path = data.draw(st.sampled_from(list(places(card))), label="place")
    value = data.draw(st.sampled_from(ODD), label="value")
    use(folder, json.dumps(edited(card, path, value)).encode())


@given(start=st.integers(0, 2100), length=st.integers(0, 2100), patch=st.binary(max_size=4))
def test_a_card_with_any_bytes_replaced(stored, start, length, patch):
    folder, card = stored
    use(folder, card[:start] + patch + card[start + length :])
