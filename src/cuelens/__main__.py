"""`python -m cuelens` is the same as the command `cuelens`."""

from cuelens.apps.cli import main

main()
