"""`python -m benchmarks [peers] [commands] [functions] [accuracy]` prints the tables of docs/benchmarks.md."""

import sys

from benchmarks import accuracy, commands, functions, peers

PARTS = {"peers": peers, "commands": commands, "functions": functions, "accuracy": accuracy}

for name in sys.argv[1:] or PARTS:
    print(f"\n## {name}\n", flush=True)
    PARTS[name].run()
