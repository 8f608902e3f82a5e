"""One function for each figure: tables in, a Matplotlib figure out."""
