"""Reproducing the two papers: their printed claims, their data and their simulations."""
