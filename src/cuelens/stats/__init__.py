"""Tests and intervals. Nothing here knows about cards."""
