"""Files in, a Study out. Start at `read.py`, which lists the stages; what labs call things is in `vocabulary.toml`."""
