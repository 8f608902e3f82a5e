from cuelens.apps.cli import main

main()
