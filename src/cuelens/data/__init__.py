"""The task, the study, its trials as arrays, and the design: what every other layer works on."""
