"""Tables made of identifiers: users, shops and products, often written as numbers.

The probe learns part of each level by heart, which hides such keys from the screen. So they are proposed as one block.
"""

from itertools import combinations

from outfold.config.features import Step
from outfold.execution.outcome import Outcome
from outfold.recipe.usual import MANY_LEVELS
from outfold.search.proposals import MOST_LEVELS_A_ROW, Proposer
from outfold.search.screen import Residuals, binned

MOST_PAIRED = 8
# The share of the probe's gain that identifiers must hold for their pairs to be worth a trial.
LEAST_IMPORTANCE = 0.3
LEAST_Z = 3.0


def identifier_steps(proposer: Proposer, probe: Outcome) -> list[Step]:
    """Target means and counts of each identifier and each pair of them; none if they matter little."""
    plain, rows = Residuals.of(probe.flat()), len(proposer.rows)

    def is_identifier(name: str) -> bool:
        codes = proposer.codes((name,))
        if not MANY_LEVELS < codes[1] < MOST_LEVELS_A_ROW * rows:
            return False
        if proposer.bench.kinds[name] != "number":
            return True
        # A number names rather than measures if its exact value says much that its neighbourhood does not.
        bins = binned(proposer.bench.frame[name].to_numpy()[proposer.rows].astype(float))
        rest = plain.copy()
        if (smooth := plain.score(*bins)) > 0:
            rest.absorb(*bins)
        return rest.score(*codes) > max(LEAST_Z, smooth / 2)

    names = [name for name in proposer.columns[: 2 * MOST_PAIRED] if is_identifier(name)]
    if sum(map(proposer.worth, names)) < LEAST_IMPORTANCE:
        return []

    def is_new(pair: tuple[str, str]) -> bool:
        """Not if one of the two decides the other, nor if the pair names nearly every row."""
        levels = proposer.codes(pair)[1]
        return 1.02 * max(proposer.codes((name,))[1] for name in pair) < levels < MOST_LEVELS_A_ROW * rows

    keys = [*((name,) for name in names), *filter(is_new, combinations(names[:MOST_PAIRED], 2))]
    listed = [list(key) for key in keys if key not in proposer.encoded]
    return [Step(step=step, keys=listed) for step in ("count", "target_mean") if listed]
