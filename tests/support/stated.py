"""A potential whose results a test states."""

from grainbench.core.potential import ModelSpec, Potential
from grainbench.core.potential_results import PotentialResults
from grainbench.store.shards import shard_table


def potential_of(name, elements):
    return Potential(name, name, ModelSpec("emt"), tuple(elements), {}, {}, None, None, False, 1e4)


class Stated(PotentialResults):
    def __init__(self, name, elements, outcomes):
        super().__init__(potential_of(name, elements))
        self.outcomes = outcomes

    def table(self, stage):
        return shard_table(stage, (found for found in self.outcomes.items() if found[0].stage is stage))

    def pictures(self):
        return lambda task: None
