"""The guide to the methods, over whichever page is open."""

import streamlit as st

from dashboard.figures import methods


@st.dialog("The methods", width="large")
def guide() -> None:
    """Draw the dialog."""
    groups = methods.grouped()
    group = st.segmented_control(
        "Group",
        list(groups),
        default=next(iter(groups)),
        format_func=lambda name: methods.GROUPS[name].title,
        required=True,
        label_visibility="collapsed",
    )
    st.caption(methods.GROUPS[group].gist)
    for about in groups[group]:
        words, rule = st.container(border=True).columns([1, 1], vertical_alignment="center")
        title = f':color[●]{{foreground="{about.colour}"}} {methods.title(about)}'
        words.markdown(f"## {title}\n{about.idea}", anchors=False)
        words.caption("  \n".join(f"**{k}:** {text}" for k, text in methods.facts(about).items()))
        # Two formulas side by side would not fit.
        rule.latex(r"\begin{gathered}" + about.rule.replace(r"\quad", r"\\") + r"\end{gathered}")
