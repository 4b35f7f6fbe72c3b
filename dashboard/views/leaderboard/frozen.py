"""Frozen DINOv2 on miniImageNet, apart from the ranking: its pretraining saw those classes."""

import streamlit as st

from dashboard.figures.leaderboard.words import number
from dashboard.figures.series import Series
from engine.evaluation.frozen import RESULT, FrozenResult


def show() -> None:
    result = FrozenResult.read(RESULT)
    st.markdown("#### With a pretrained backbone, not ranked", anchors=False)
    st.caption(
        "Accuracy in % of untrained heads on a frozen DINOv2-small (Oquab et al., 2024). Its "
        "pretraining overlaps ImageNet, test classes included, so these scores do not compare with "
        f"those above. {result.tasks:,} episodes on the first {result.photos} photos of each test "
        f"class, enlarged to {result.side} pixels, with 95% intervals over episodes. Try it on "
        "your own photos under Your data."
    )
    rows = [
        {"Head": Series.of(head).title}
        | {name: number("accuracy", score.mean, score.margin) for name, score in scores.items()}
        for head, scores in result.accuracy.items()
    ]
    st.table(rows, border="horizontal", hide_index=True)
