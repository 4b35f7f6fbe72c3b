"""The entry for `streamlit run app.py`, which looks for this `st.App` call by name."""

import streamlit as st

from dashboard.app import server, shell

app = st.App(shell.main, **server.OPTIONS)
