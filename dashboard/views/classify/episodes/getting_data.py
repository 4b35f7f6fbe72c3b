"""The offer to download or import a data set that is missing."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import streamlit as st

from dashboard import access
from dashboard.ui.text import plain
from engine.data import DATA_SETS
from engine.data.download import download_omniglot
from engine.data.importing import import_data
from engine.errors import FewsightError


def offer(name: str) -> None:
    """Say that a data set is missing, and offer the ways to get it that this visitor has."""
    wanted = DATA_SETS[name]
    notice = f"{wanted.title} is not on this machine, so this episode is **synthetic**."
    with st.container(horizontal=True, vertical_alignment="center"):
        if access.refusal():
            st.markdown(f"{notice} The server's operator can run `{wanted.command}`.")
            return
        st.markdown(notice, width="content")
        download = name == "omniglot" and st.button("Download it", icon=":material/download:")
        with st.popover("Import a copy"), st.form("classify-import", border=False):
            path = st.text_input(
                "Folder or archive on this machine",
                help="Archives, unpacked folders, CSV lists and Parquet files are all recognised.",
            ).strip()
            submitted = st.form_submit_button("Import")
    if download:
        _fetch(download_omniglot)
    elif submitted and not path:
        st.error("Give the folder or archive to import from.", icon=":material/error:")
    elif submitted:
        _fetch(partial(import_data, name, Path(path)))


def _fetch(work: Callable[..., None]) -> None:
    bar = st.progress(0.0)
    try:
        access.require()
        work(
            progress=lambda done, total, activity: bar.progress(
                min(done / total, 1.0), plain(activity)
            )
        )
    except FewsightError as error:
        bar.error(plain(str(error)), icon=":material/error:")
    else:
        st.rerun()
