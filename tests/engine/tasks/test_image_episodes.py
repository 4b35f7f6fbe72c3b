import numpy as np
import pytest
import torch

from engine import data
from engine.errors import FewsightError
from engine.tasks.episode import EpisodeSpec
from engine.tasks.family import stream
from engine.tasks.images import MINI_IMAGENET, OMNIGLOT, OMNIGLOT_ALPHABET

GROUPS = np.array([0] * 2 + [1] * 5 + [2] * 5)
PIXELS = np.random.default_rng(0).integers(0, 256, (12, 6, 28, 28, 1), dtype=np.uint8)
NOISE = data.Split(PIXELS, GROUPS, tuple("abcdefghijkl"), "noise")
ORIGINS = {
    np.rot90(PIXELS[character, example], turns).tobytes(): (character + 12 * turns, example)
    for character in range(12)
    for example in range(6)
    for turns in range(4)
}


def test_test_images_are_untouched_turned_alike_within_a_class_and_never_repeated():
    support, query, ids = OMNIGLOT.episodes_from(
        NOISE, 20, EpisodeSpec.fixed(2, 4, ways=5), stream(0)
    )
    both = support.joined(query)
    for images, labels, classes in zip(both.x, both.y.argmax(-1), ids, strict=True):
        origins = [ORIGINS[image.numpy().tobytes()] for image in images]
        assert [origin[0] for origin in origins] == classes[labels].tolist()
        assert len(set(origins)) == 30
        assert len(set((classes % 12).tolist())) == 5
    assert set((ids // 12).flatten().tolist()) == {0, 1, 2, 3}


def test_only_training_mirrors_and_distorts():
    episodes = OMNIGLOT.episodes_from(NOISE, 20, EpisodeSpec.fixed(1, 1), stream(0), training=True)
    assert set((episodes.task // 12).flatten().tolist()) == set(range(8))
    assert not any(x.numpy().tobytes() in ORIGINS for x in episodes.support.x.flatten(0, 1))


def test_within_one_alphabet_characters_are_upright_and_small_alphabets_are_passed_over():
    ids = OMNIGLOT_ALPHABET.episodes_from(
        NOISE, 50, EpisodeSpec.fixed(1, 1, ways=4), stream(0)
    ).task
    assert {tuple(set(GROUPS[task])) for task in ids.numpy()} == {(1,), (2,)}
    assert all(len(set(task)) == 4 for task in ids.tolist())


@pytest.mark.parametrize("family", [OMNIGLOT, MINI_IMAGENET], ids=lambda family: family.name)
def test_a_distorted_image_differs_but_stays_nearest_to_its_original(family):
    side, _, channels = family.input_shape
    images = torch.zeros(2, 50, side, side, channels, dtype=torch.uint8)
    images[0, :, : side // 2], images[1, :, side // 2 :] = 200, 200
    distorted = family.augment(images.flatten(0, 1), stream(0))
    distances = torch.cdist(distorted.flatten(1).float(), images[:, 0].flatten(1).float())
    assert (distorted.dtype, distorted.shape[1:]) == (torch.uint8, family.input_shape)
    assert distances.argmin(1).tolist() == [0] * 50 + [1] * 50
    assert len(distorted.unique(dim=0)) == 100


@pytest.mark.parametrize(
    ("family", "shape", "cause"),
    [
        (OMNIGLOT, EpisodeSpec.fixed(5, 2), "6 images of a class"),
        (OMNIGLOT, EpisodeSpec.fixed(1, 1, ways=13), "12 classes"),
        (OMNIGLOT_ALPHABET, EpisodeSpec.fixed(1, 1, ways=6), "largest alphabet has 5"),
    ],
)
def test_an_episode_larger_than_the_data_is_refused(family, shape, cause):
    with pytest.raises(FewsightError, match=cause):
        family.episodes_from(NOISE, 1, shape, stream(0))


def test_without_the_data_set_sampling_says_how_to_get_it(home):
    with pytest.raises(FewsightError, match="fewsight data download omniglot"):
        OMNIGLOT.episodes(1, EpisodeSpec(), stream(0))


@pytest.mark.parametrize("split", ["validation", "test"])
def test_held_out_episodes_come_from_their_own_split(split):
    if not data.available("mini-imagenet"):
        pytest.skip("miniImageNet is not on this machine")
    support, _, ids = MINI_IMAGENET.episodes(1, EpisodeSpec.fixed(1, 1), stream(0), split)
    photos = data.open_split("mini-imagenet", split).images[ids[0, support.y[0, 0].argmax()]]
    assert (photos == support.x[0, 0].numpy()).all((1, 2, 3)).any()
