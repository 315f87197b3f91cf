import os
import sys
from contextlib import suppress

from grainbench.runtime.server.forking import Forked

if __name__ == "__main__":
    with suppress(OSError):
        sys.exit(
            bool(
                Forked(
                    "grainbench.workflow.steps:main", [sys.argv[1:]], [0, 1, 2], os.curdir, {**os.environ}
                ).wait()
            )
        )
    from grainbench.core.startup import collect_garbage_seldom

    collect_garbage_seldom()
    from grainbench.workflow.steps import main

    main(sys.argv[1:])
