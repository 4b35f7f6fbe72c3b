"""Lets `torchrun -m engine train ...` launch the command line."""

from engine.cli import app

app(prog_name="fewsight")
