"""A task may read only the settings that its key holds, so a forgotten setting gives no stale result."""

from collections.abc import Callable
from functools import cache
from typing import Any, cast

from grainbench.core.errors import InputError
from grainbench.core.method import Method
from grainbench.core.stage import AnyTask


class _WatchedMethod:
    def __init__(self, method: Method, on_read: Callable[[str], None]) -> None:
        self._method, self._on_read = method, on_read

    def __getattr__(self, name: str) -> Any:
        # Any other attribute, such as `model_dump`, counts as reading every setting.
        for setting in [name] if name in Method.model_fields else Method.model_fields:
            self._on_read(setting)
        return getattr(self._method, name)


def keyed_settings(task: AnyTask, method: Method) -> Method:
    """A stand-in for `method` that refuses any setting which is not in the task's key or those upstream."""

    @cache
    def allowed() -> set[str]:
        read = set(task.stage.judged_settings)
        task.key(cast(Method, _WatchedMethod(method, read.add)))
        return read

    def check(name: str) -> None:
        if name not in allowed():
            raise InputError(
                f"the stage {task.stage.name!r} reads method.{name}, which its key lacks; "
                "list the setting in the stage's `method_settings`, or in its own `identity`"
            )

    return cast(Method, _WatchedMethod(method, check))
