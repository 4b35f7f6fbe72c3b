import numpy as np
import pytest

from engine.data import available, draw_sketches, invented_alphabets, open_split
from engine.errors import FewsightError

SEVEN = np.array([[0, 0], [1, 0], [0.3, 1]])


def test_a_sketch_looks_the_same_wherever_and_however_large_it_was_drawn():
    small, large = draw_sketches([[SEVEN * 0.125 + 3], [SEVEN * 512 - 64]])
    assert np.array_equal(small, large)
    rows, columns = np.nonzero(small[..., 0] > 127)
    assert (rows.min(), rows.max(), columns.min(), columns.max()) == (5, 22, 5, 22)


def test_a_tap_is_a_dot_in_the_middle():
    assert draw_sketches([[[(7, 7)]]])[0, 13:15, 13:15].max() == 255


@pytest.mark.parametrize(
    "sketch", [[], [[]], [[(0, np.nan)]], [[(1, 2, 3)]], ["ab"], [np.zeros((20_001, 2))]]
)
def test_a_malformed_sketch_is_refused(sketch):
    with pytest.raises(FewsightError):
        draw_sketches([sketch])


def test_invented_characters_vary_by_hand_yet_resemble_their_own_class_most():
    split = invented_alphabets(1, alphabets=2, characters=10, examples=6)
    pixels = split.images.reshape(20, 6, -1).astype(float)
    assert len({image.tobytes() for row in pixels for image in row}) == 120
    distances = np.linalg.norm(pixels[:, None, 0] - pixels[None, :, 1:].mean(axis=2), axis=-1)
    assert (distances.argmin(axis=1) == np.arange(20)).mean() >= 0.7
    assert split.groups.tolist() == [0] * 10 + [1] * 10
    again = invented_alphabets.__wrapped__(1, alphabets=2, characters=10, examples=6)
    assert again.fingerprint == split.fingerprint


def test_sketches_carry_about_as_much_ink_as_omniglot():
    if not available("omniglot"):
        pytest.skip("needs the data set: fewsight data download omniglot")
    invented = invented_alphabets(1, alphabets=2, characters=10, examples=6).images.mean()
    assert invented == pytest.approx(open_split("omniglot", "train").images.mean(), rel=0.3)
