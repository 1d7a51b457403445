"""Two more feature sets for the portfolio. Models that see different columns err differently, which a blend needs.

Nothing here has to prove a gain, as the search's features do: the blend gives a set that is of no use no weight.
"""

from collections.abc import Iterator
from itertools import combinations, islice

from outfold.config.features import Step
from outfold.prepared import Prepared
from outfold.recipe.workbench import Workbench
from outfold.search.proposals import Key, Proposer

MOST_CELLS = 30_000_000  # each set is a further copy of the table
FEWEST_WIDE_ROWS = 1_000  # on fewer, a level's mean is mostly noise
MOST_ALONE = 12
MOST_PAIRED = 7
MOST_MEAN_COLUMNS = 64
ADDED_COLUMNS = 80  # by the wide set, about
FEWEST_RATIO_VALUES = 9  # a number with fewer is left out of the ratios


def suits(prepared: Prepared, bench: Workbench) -> bool:
    """Not in a forecast, whose configurations differ in their levels instead."""
    cells = (prepared.train_rows + prepared.predicted_rows) * (len(bench.kinds) + ADDED_COLUMNS)
    return cells <= MOST_CELLS and not prepared.folds.forward


def wide_steps(proposer: Proposer, outputs: int) -> list[Step]:
    """Target means of the most important columns and of pairs of them, and those numbers' ratios and products."""
    means = proposer.steps(list(islice(proposer.means(_keys(proposer)), MOST_MEAN_COLUMNS // outputs)))
    numbers = [name for name in proposer.numbers if proposer.codes((name,))[1] >= FEWEST_RATIO_VALUES]
    pairs = [list(pair) for pair in combinations(numbers[:MOST_PAIRED], 2)]
    return [*means, Step(step="arithmetic", pairs=pairs, operations=["/", "*"])] if pairs else means


def _keys(proposer: Proposer) -> Iterator[Key]:
    """The likeliest first: each column, then its pairs with those before it."""
    paired: list[str] = []
    for name in proposer.columns[:MOST_ALONE]:
        if proposer.repeats(name):
            yield (name,)
        if name in proposer.coarse and len(paired) < MOST_PAIRED:
            yield from ((earlier, proposer.coarse[name]) for earlier in paired)
            paired.append(proposer.coarse[name])
