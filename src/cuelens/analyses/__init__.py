"""One file for each question that a researcher asks. Each returns tables."""
