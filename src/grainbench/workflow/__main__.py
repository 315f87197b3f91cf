from grainbench.core.errors import plain_errors
from grainbench.core.startup import collect_garbage_seldom

if __name__ == "__main__":
    collect_garbage_seldom()
    from grainbench.workflow.steps import main

    with plain_errors():
        main()
