"""ANOVA, tests and APA strings. Nothing here knows about cards."""
