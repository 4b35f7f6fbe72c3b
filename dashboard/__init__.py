"""Fewsight's Streamlit dashboard. Every prediction that it shows comes from the engine."""
