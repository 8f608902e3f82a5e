"""Estimating models from trial arrays. Nothing here sees a table."""
