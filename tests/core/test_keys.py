"""A key holds all that can move a result, and nothing else."""

from dataclasses import dataclass, replace

import pytest

from grainbench.core.errors import InputError
from grainbench.core.method import Method
from grainbench.core.results import Result
from grainbench.core.stage import Cost, Stage
from grainbench.core.study import MemoryLedger, Study
from grainbench.reference.datasets.gbdb import reference_boundaries
from grainbench.stages.build import BUILD

BOUNDARY = next(one for one in reference_boundaries() if one.gb_id == "Cu_fcc_S5_tilt_100_0m21")


@dataclass(frozen=True, kw_only=True)
class Number(Result):
    value: float


@dataclass(frozen=True)
class Reading(Stage):
    """Its result is one setting."""

    setting: str = "grid"
    after: Stage | None = None

    name, result, method_settings = "reading", Number, ("grid",)

    def needs(self, task):
        return [self.after.task(task.subject)] if self.after else []

    def cost(self, task, method):
        return Cost(1)

    def compute(self, task, runner):
        return runner.once(task, lambda: Number(value=getattr(runner.method, self.setting)))


class Tolerance(Reading):
    name, method_settings = "tolerance", ("fmax",)


class AfterBuild(Reading):
    def needs(self, task):
        return [BUILD.task(task.subject)]


def key(stage=None, subject=BOUNDARY, kind="", **method):
    return (stage or AfterBuild()).task(subject, kind).key(Method(**method))


def test_a_key_follows_the_stage_the_subject_its_settings_and_the_keys_upstream():
    keys = [
        key(),
        key(AfterBuild("fmax")),
        key(kind="other"),
        key(subject=replace(BOUNDARY, type="twist")),
        key(subject=replace(BOUNDARY, parent=replace(BOUNDARY.parent, a=3.7))),
        key(grid=4),
        key(grain_thickness=20),
    ]
    assert len(set(keys)) == len(keys)


def test_an_edit_of_a_stages_default_changes_its_key():
    @dataclass(frozen=True)
    class Edited(AfterBuild):
        setting: str = "fmax"

    assert key(Edited()) == key(AfterBuild("fmax")) != key()


def test_a_label_a_dft_value_or_an_unread_setting_changes_no_key():
    assert (
        key() == key(fmax=0.1) == key(subject=replace(BOUNDARY, gb_id="mine", dft_gb_energy=1.0, source="x"))
    )


def test_a_stage_reads_its_own_settings_and_those_upstream_but_no_other():
    study = Study(None, MemoryLedger(), Method(grid=4, fmax=0.1))
    assert study.need(Reading().task(BOUNDARY)).value == 4
    assert study.need(Reading("fmax", after=Tolerance("fmax")).task(BOUNDARY)).value == 0.1
    for forgotten in ("fmax", "max_steps", "model_dump"):
        with pytest.raises(InputError, match=r"'reading' reads method\.\w+, which its key lacks"):
            study.need(Reading(forgotten).task(BOUNDARY))
