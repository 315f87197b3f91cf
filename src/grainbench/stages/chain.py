"""A long computation, such as a search, as a chain of stored steps. A kill loses one step."""

from collections.abc import Callable, Iterator
from itertools import count

from grainbench.core.method import Method
from grainbench.core.results import Failure, R, sound
from grainbench.core.stage import Cost, S, Stage, Task, TaskRunner


class Chain(Stage[S, R]):
    """A stage whose result is one step. A chain is never planned: another stage calls `steps`.

    Keep the budget out of the key, so that a larger budget continues from the steps of a smaller one.
    """

    def steps(
        self, task: Task[S, R], runner: TaskRunner, take_step: Callable[[], R | Failure]
    ) -> Iterator[R]:
        """Yield the stored steps, and then new ones. The caller must build its state from these alone."""
        return (sound(runner.once(task, take_step, str(number))) for number in count())

    def cost(self, task: Task[S, R], method: Method) -> Cost:
        return Cost(0)

    def compute(self, task: Task[S, R], runner: TaskRunner) -> R:
        raise TypeError("a chain is computed step by step")
