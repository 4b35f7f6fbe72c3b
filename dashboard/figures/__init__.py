"""Plotly figures and sentences that several views share. Nothing here imports Streamlit."""
