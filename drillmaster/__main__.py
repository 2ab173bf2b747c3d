from drillmaster.cli import main

main()
