from cuelens.cli import main

main()
