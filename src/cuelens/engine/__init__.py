"""Compiled loops and optimisers over arrays. Nothing here knows a DataFrame."""
