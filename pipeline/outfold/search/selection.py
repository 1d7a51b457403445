"""Keeping the few candidates that are significant and not redundant."""

import heapq
import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import islice

from outfold.heads import Head
from outfold.search.effort import Deadline
from outfold.search.proposals import Proposal, Proposer
from outfold.search.screen import Residuals

MOST_KEPT_A_KIND = 8
SHORTLIST = 40
BEAM = 10


@dataclass
class Selection:
    """Simple kinds of candidate go first, so that a combination must add to what its parts say."""

    residuals: Residuals
    candidates: int
    deadline: Deadline
    kept: list[tuple[Proposal, float]] = field(default_factory=list)
    screened: int = 0
    _share_left: float = 1.0

    def run(self, proposer: Proposer, time: str | None, head: Head) -> None:
        self._sift(proposer.singles(), 0.1, most=2 * MOST_KEPT_A_KIND)
        if time:
            self._sift(proposer.lags(time, head), 0.1, most=3)
        self._sift(proposer.row_statistics(), 0.05, most=4)
        self._sift(proposer.arithmetic(), 0.2)
        best = self._sift(proposer.pairs(), 0.2)
        for _ in ("triples", "quadruples"):
            best = self._sift(proposer.longer([proposal.item for proposal in best]), 0.07, most=4)
        self._sift(proposer.counts(), 0.06, most=4)
        self._sift(proposer.statistics(), 0.15, most=6)

    def _sift(self, proposals: Iterable[Proposal], share: float, most: int = MOST_KEPT_A_KIND) -> list[Proposal]:
        """Spend `share` of the effort on these; returns those that scored best before any was kept."""
        deadline, self._share_left = self.deadline.share(share / max(self._share_left, share)), self._share_left - share
        shortlist: list[tuple[float, int, Proposal]] = []
        count = 0
        for count, proposal in enumerate(islice(proposals, math.ceil(share * self.candidates)), start=1):
            heapq.heappush(shortlist, (self.residuals.score(*proposal.codes()), -count, proposal))
            if len(shortlist) > SHORTLIST:
                heapq.heappop(shortlist)
            if deadline.left() < 0:
                break
        self.screened += count
        ranked = sorted(shortlist, reverse=True)
        # Above the highest z that so many would reach by chance: the probe confirms on the same rows, so it cannot
        # be relied on to reject luck.
        bar = max(3.0, math.sqrt(2 * math.log(count + 1)) + 0.5)
        limit = len(self.kept) + most
        for first_z, _, proposal in ranked:
            if first_z < bar or len(self.kept) >= limit:
                break
            codes = proposal.codes()
            if (z := self.residuals.score(*codes)) >= max(bar, first_z / 3):
                self.residuals.absorb(*codes)
                self.kept.append((proposal, float(z)))
        return [proposal for z, _, proposal in ranked[:BEAM] if z > 1]
