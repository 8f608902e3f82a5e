"""Learners and strategies: what a participant might be doing."""
