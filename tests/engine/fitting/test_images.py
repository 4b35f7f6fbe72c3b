import io
import zipfile

import numpy as np
import pytest
from PIL import Image

import engine
from engine.data import invented_alphabets
from engine.errors import FewsightError
from engine.fitting import image_set
from engine.fitting.image_set import ImageSet
from engine.fitting.images import SHIPPED_LEARNERS, compare
from engine.networks import dino

DRAWINGS = invented_alphabets(alphabets=1, characters=4, examples=5).images[..., 0]


def saved(character, example):
    """In a different mode and size for each example."""
    image = Image.fromarray(255 - DRAWINGS[character, example]).resize((60 + 20 * example,) * 2)
    mode = ("L", "RGB", "RGBA", "P", "I;16")[example]
    if mode == "I;16":
        image = Image.fromarray(np.asarray(image).astype(np.uint16) * 257)
    image.convert(mode).save(content := io.BytesIO(), "PNG")
    return content.getvalue()


def zipped(files):
    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return content.getvalue()


FILES = {f"set/{name}/{i}.png": saved(c, i) for c, name in enumerate("abc") for i in range(4)} | {
    "set/rare/0.PNG": saved(3, 0),
    "set/a/broken.png": b"not a picture",
    "set/a/copy.png": saved(0, 0),
    "set/unlabelled/first.png": saved(2, 4),
    "set/loose.png": saved(0, 4),
    "__MACOSX/set/a/._0.png": b"",
    "../../notes.txt": b"",
}


def test_a_messy_archive_is_compared_and_its_unlabelled_images_are_classified():
    result = compare(ImageSet.unzipped(zipped(FILES)), [engine.load("omniglot/protonet")])
    (contender, accuracy), notes = result.ranking[0], " ".join(result.notes)
    assert result.ways == 3 and accuracy.low > 0.6
    for said in ("files skipped: 2", "set/a/broken.png is not an image", "copy.png", "'rare' (1)"):
        assert said in notes
    table = result.predictions(contender)
    assert table[["file", "label"]].to_numpy().tolist() == [
        ["set/loose.png", "a"],
        ["set/unlabelled/first.png", "c"],
    ]


def test_heads_are_scored_on_the_frozen_features_of_images_that_they_were_not_shown(monkeypatch):
    """With features that say nothing of the class, only a leak could beat chance."""
    noise = np.random.default_rng(0).normal(size=(len(FILES), dino.WIDTH)).astype("f4") / 20
    monkeypatch.setattr(dino, "embed", lambda images, progress: noise[: len(images)])
    ranking = compare(ImageSet.unzipped(zipped(FILES)), [], use_dino=True).ranking
    assert len(ranking) == 3 and all(accuracy.value < 0.55 for _, accuracy in ranking)


def test_a_folder_inside_another_does_not_take_away_its_labels():
    names = ("cat/1.png", "cat/old/2.png", "dog/3.png", "unlabelled/monday/4.png", "5.png")
    photos = ImageSet.unzipped(zipped({f"pets/{name}": b"" for name in names})).photos
    assert [photo.label for photo in photos] == [None, None, "cat", "dog", "old"]


def test_the_shipped_photo_networks_tell_colours_apart():
    def photo(channel, seed):
        pixels = np.random.default_rng([channel, seed]).integers(0, 60, (90, 120, 3), np.uint8)
        pixels[..., channel] += 180
        Image.fromarray(pixels).save(content := io.BytesIO(), "JPEG")
        return content.getvalue()

    files = {f"{name}/{i}.jpg": photo(c, i) for c, name in enumerate("rg") for i in range(2)}
    models = [engine.load(f"mini-imagenet/{name}") for name in SHIPPED_LEARNERS]
    result = compare(ImageSet.unzipped(zipped(files | {"new.jpg": photo(1, 9)})), models)
    assert [result.predictions(c)["label"].item() for c, _ in result.ranking] == ["g"] * len(models)


def test_one_usable_class_is_too_few():
    few = {name: FILES[name] for name in ("set/a/0.png", "set/a/1.png", "set/b/0.png")}
    with pytest.raises(FewsightError, match=r"two classes.*'b' \(1\)"):
        compare(ImageSet.unzipped(zipped(few)), [engine.load("omniglot/protonet")])


@pytest.mark.parametrize(
    "limit", ["MOST_BYTES", "MOST_UNPACKED_BYTES", "MOST_IMAGES", "MOST_MEMBERS"]
)
def test_an_archive_past_a_limit_is_refused_before_any_of_it_is_unpacked(monkeypatch, limit):
    monkeypatch.setattr(image_set, limit, 5)
    monkeypatch.delattr(zipfile.ZipFile, "read")
    with pytest.raises(FewsightError, match="limit"):
        ImageSet.unzipped(zipped(FILES))


@pytest.mark.parametrize(
    ("content", "cause"), [(b"text", "no zip"), (zipped({"a.txt": b""}), "no images")]
)
def test_an_archive_without_images_is_refused(content, cause):
    with pytest.raises(FewsightError, match=cause):
        ImageSet.unzipped(content)
