"""What users run: the command line, and the task in a browser."""
