"""One file for each question about a study. Each returns tables; the report words and draws them."""
