"""How each result is shown: its title, its findings in words, and its figures.

The view of a result is the class `VIEW` in the file here that has the name of the result's own file.
"""
