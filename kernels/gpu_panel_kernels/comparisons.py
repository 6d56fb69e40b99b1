"""A comparison is a column of a membership matrix: each sample is a case, a reference, or out."""

from dataclasses import dataclass
from functools import cached_property
from types import ModuleType
from typing import NamedTuple

import numpy as np

from .arrays import Array

OUT, CASE, REFERENCE = 0, 1, 2
LANES = 64  # comparisons that a CPU core scans side by side


class Sizes(NamedTuple):
    """Group sizes before missing values are taken off, [comparisons] int32."""

    case: Array
    reference: Array


class Groups(NamedTuple):
    """The distinct sets of samples: a control shared by five diseases is summed once."""

    samples: Array  # group g holds samples[starts[g] : starts[g + 1]]
    starts: Array
    case: Array  # [comparisons] group numbers
    reference: Array


@dataclass(frozen=True)
class Comparisons:
    """`member[comparisons, samples]` (uint8, on the host), and the layouts of it that kernels on `xp` read."""

    member: np.ndarray
    xp: ModuleType = np

    def __len__(self) -> int:
        return len(self.member)

    @cached_property
    def sizes(self) -> Sizes:
        return Sizes(
            *(self.xp.asarray((self.member == side).sum(axis=1, dtype=np.int32)) for side in (CASE, REFERENCE))
        )

    @cached_property
    def cases(self) -> Array:
        """1.0 for each case among the samples that the first comparison uses."""
        return self.xp.asarray(np.ascontiguousarray(self.member[:, self.member[0] != OUT] == CASE, np.float64))

    @cached_property
    def classes(self) -> int:
        """For tests of all classes at once, whose rows hold each sample's class, counted from one."""
        return int(self.member.max())

    @cached_property
    def each_class(self) -> "Comparisons":
        """For such rows, each class against the rest: row after row, and class after class."""
        member = self.member[:, None]
        sides = np.where(member == np.arange(1, self.classes + 1)[:, None], CASE, REFERENCE * (member != OUT))
        return Comparisons(sides.reshape(-1, member.shape[2]).astype(np.uint8), self.xp)

    @cached_property
    def tiles(self) -> Array:
        """Membership as [tiles, samples, LANES]."""
        padded = np.pad(self.member, ((0, -len(self) % LANES), (0, 0)))
        return self.xp.asarray(np.ascontiguousarray(padded.reshape(-1, LANES, padded.shape[1]).transpose(0, 2, 1)))

    @cached_property
    def counts(self) -> np.ndarray:
        """Membership whose sums count the cases in their low 16 bits and the references in their high ones."""
        return (self.member == CASE) | (self.member == REFERENCE).astype(np.uint32) << 16

    @cached_property
    def groups(self) -> Groups:
        inside = np.concatenate([self.member == CASE, self.member == REFERENCE])
        bits = np.ascontiguousarray(np.packbits(inside, axis=1))
        _, first, group = np.unique(bits.view(f"V{bits.shape[1]}").ravel(), return_index=True, return_inverse=True)
        distinct = inside[first]
        starts = np.concatenate([[0], np.cumsum(distinct.sum(axis=1))])
        parts = np.nonzero(distinct)[1].astype(np.uint16), starts, *np.split(group.astype(np.uint32), 2)
        return Groups(*map(self.xp.asarray, parts))
