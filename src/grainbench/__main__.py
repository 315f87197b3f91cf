from grainbench.cli import main

main()
