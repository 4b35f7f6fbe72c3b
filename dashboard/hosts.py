"""Who can reach the server."""

import streamlit as st

LOOPBACK = ("127.0.0.1", "localhost", "::1")


def open_to_others() -> bool:
    """Whether other machines can reach the server, directly or through a proxy it was told of."""
    return st.get_option("server.address") not in LOOPBACK or bool(
        st.get_option("server.allowedHosts")
    )
