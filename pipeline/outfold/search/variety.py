"""Two more feature sets for the portfolio. Models that see different columns err differently, which a blend needs.

Nothing here has to prove a gain, as the search's features do: the blend gives a set that is of no use no weight.
"""

from collections.abc import Iterator
from itertools import chain, combinations, islice

from outfold.config.features import Step
from outfold.search.proposals import Key, Proposer

# On fewer rows a level's mean is mostly noise; on more cells, further copies of the table cost too much memory.
FEWEST_WIDE_ROWS = 1_000
MOST_CELLS = 30_000_000
ADDED_COLUMNS = 80

MOST_PAIRED = 7
MOST_ALONE = 12
MOST_MEAN_COLUMNS = 64
FEWEST_VALUES = 8  # of a number whose ratios say more than it does


def wide_steps(proposer: Proposer, outputs: int) -> list[Step]:
    """Target means of the most important columns and of pairs of them, and those numbers' ratios and products."""
    means = proposer.steps(list(islice(proposer.means(_keys(proposer)), MOST_MEAN_COLUMNS // outputs)))
    numbers = [name for name in proposer.numbers if proposer.codes((name,))[1] > FEWEST_VALUES]
    pairs = [list(pair) for pair in combinations(numbers[:MOST_PAIRED], 2)]
    return [*means, Step(step="arithmetic", pairs=pairs, operations=["/", "*"])] if pairs else means


def _keys(proposer: Proposer) -> Iterator[Key]:
    """The likeliest first: each column, then its pairs with those before it."""
    paired: list[str] = []
    for name in proposer.columns[:MOST_ALONE]:
        alone = [(name,)] if proposer.repeats(name) else []
        own = [proposer.coarse[name]] if name in proposer.coarse and len(paired) < MOST_PAIRED else []
        yield from chain(alone, ((earlier, member) for member in own for earlier in paired))
        paired += own
