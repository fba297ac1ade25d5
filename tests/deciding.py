"""The kernel by itself, over tables in memory."""

from stoplog.facts.live import LiveFacts, shares_in
from stoplog.kernel.decide import Inputs, Kernel


def decider(policy, sessions=None, budgets=None, production=None):
    """A function from an event's bytes to its encoded decision."""
    kernel = Kernel({} if sessions is None else sessions, {} if budgets is None else budgets)
    facts = LiveFacts(shares_in(kernel.budgets))
    return lambda raw: kernel.decide(Inputs(policy, raw, facts, production=production))
