"""Results as Plotly figures and sentences, for several views. Nothing here imports Streamlit."""
