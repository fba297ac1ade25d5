"""A kernel for each partition of a history, over one store."""

from stoplog.kernel.decide import Kernel
from stoplog.rules.questions import Facts
from stoplog.storage.local_rows import LocalRows


class Kernels(dict[int, Kernel]):
    """One for each partition, since each has its own highest append time."""

    def __init__(self, rows: LocalRows, facts: Facts) -> None:
        self._rows, self._facts = rows, facts

    def __missing__(self, partition: int) -> Kernel:
        return self.setdefault(partition, Kernel(self._rows, self._rows, self._facts))
