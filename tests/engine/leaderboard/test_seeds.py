"""Ranks include the luck of training."""

import numpy as np
import pytest
import torch
from scipy import stats

from engine.evaluation.statistics import Score, joint_margin, margin
from engine.leaderboard.entries import Entry, difference, entries, learning_curve
from engine.leaderboard.measuring import planned
from engine.leaderboard.ranking import standings
from engine.leaderboard.results import Result, RetrainedRow, current_result, pack
from engine.models import store
from engine.recipes import SHIPPED_RECIPES

SEEDED = ("sinusoid", "sine-line", "gp-rbf", "rings", "navigation")
CARDS = store.cards()
HARDNESS = np.random.default_rng(0).lognormal(0, 0.5, 400)


@pytest.fixture(scope="module")
def trained():
    """Makes an entry whose seeds have the given errors."""
    template = current_result(CARDS["sinusoid/maml"]).rows[0]

    def row(errors):
        errors = torch.tensor(errors)
        scores, episodes = {"mse": Score.of(errors)}, {"mse": pack(errors)}
        update = {"tasks": len(errors), "scores": scores, "episodes": episodes, "by_step": {}}
        return template.model_copy(update=update)

    def make(first, *others, learner="maml"):
        retrained = tuple(RetrainedRow.of(row(errors)) for errors in others)
        return Entry(CARDS[f"sinusoid/{learner}"], row(first), retrained)

    return make


def test_one_source_of_variation_gives_students_interval_and_two_give_welchs():
    few, many = np.random.default_rng(1).normal(size=3), HARDNESS[:40]
    assert joint_margin(many) == pytest.approx(float(margin(many)))
    low, high = stats.ttest_ind(few, many, equal_var=False).confidence_interval()
    assert joint_margin(few, many) == pytest.approx((high - low) / 2)
    assert joint_margin([1, 1], [2, 2]) == 0


def test_a_score_is_the_mean_of_the_seeds_with_an_interval_that_holds_their_spread(trained):
    score = trained(HARDNESS, HARDNESS + 1, HARDNESS + 2).score("mse")
    assert score.mean == pytest.approx(HARDNESS.mean() + 1, rel=1e-4)
    assert score.margin == pytest.approx(float(margin([0, 1, 2])), rel=0.02)
    assert trained(HARDNESS).score("mse").margin < 0.1


@pytest.mark.parametrize(("seeds", "least", "most"), [(1, 0, 0.3), (3, 0.93, 1)])
@pytest.mark.parametrize("rival_seeds", [1, 3])
def test_runs_of_one_recipe_tie_only_if_their_seeds_are_counted(
    trained, seeds, rival_seeds, least, most
):
    rng = np.random.default_rng(2)

    def runs(count):
        lucks = rng.normal(0, 0.05, count)
        return trained(*(HARDNESS + luck + rng.normal(0, 0.1, 400) for luck in lucks))

    gaps = [difference(runs(seeds), runs(min(seeds, rival_seeds)), "mse", None) for _ in range(300)]
    assert least <= np.mean([abs(gap.mean) <= gap.margin for gap in gaps]) <= most


def test_a_gap_beyond_the_seeds_spread_is_no_tie(trained):
    better, worse = (
        trained(*(HARDNESS + gap + luck for luck in (0, 0.01, 0.02)), learner=learner)
        for gap, learner in ((0, "maml"), (0.1, "np"))
    )
    first, second = standings([worse, better], "mse")
    assert (first.entry, second.place) == (better, 2)
    assert second.gap.mean == pytest.approx(0.1, abs=1e-3)


def test_a_single_seed_is_taken_to_vary_only_as_its_own_learner_does(trained):
    seeded = trained(HARDNESS, HARDNESS + 0.1, HARDNESS + 0.2)
    same, other = (
        difference(seeded, trained(HARDNESS, learner=name), "mse", None) for name in ("maml", "np")
    )
    assert other.margin == pytest.approx(float(margin([0, 0.1, 0.2])), rel=0.01)
    assert same.margin == pytest.approx(2 * other.margin, rel=0.01)


def test_first_order_maml_ties_with_itself_retrained_only_if_its_seeds_are_counted(trained):
    (entry,) = entries([CARDS["sinusoid/fomaml"]])["sinusoid, 5-shot"]
    first, second, third = entry.blocks("mse", None).repeat(entry.row.block, 1)

    def places(*seeds):
        rivals = trained(*seeds, learner="fomaml"), trained(third, learner="fomaml")
        return [standing.place for standing in standings(rivals, "mse")]

    assert places(first) == [1, 2]
    assert places(first, second, third) == [1, 1]


@pytest.mark.parametrize(
    "name",
    [n for n, r in SHIPPED_RECIPES.items() if r.family in SEEDED and r.iterations],
)
def test_a_shipped_model_is_the_first_of_three_seeds(name):
    card = CARDS[name]
    assert card.recipe.seed == 0 and set(current_result(card).retrainings) == {1, 2}
    found = entries([card])
    assert {found[benchmark.key][0].seeds for benchmark, _ in planned([name])} == {3}
    assert max(learning_curve(card)) == 1


def test_scoring_the_same_weights_again_keeps_their_seeds_and_other_weights_lose_them():
    stored = current_result(CARDS["rings/protonet"])
    again = Result(model=stored.model, digest=stored.digest, rows=stored.rows[:1])
    assert stored.merged(again).retrainings == stored.retrainings != {}
    assert stored.merged(again.changed(digest="other")).retrainings == {}


def test_a_seed_that_met_other_episodes_is_left_out():
    result = current_result(CARDS["rings/protonet"])
    row = result.rows[0]
    retrained = result.retrainings[1].rows[row.key]
    assert retrained.matches(row) and not retrained.matches(row.changed(tasks=row.tasks + 50))
