"""Compiled loops, and what it takes to compile them."""
