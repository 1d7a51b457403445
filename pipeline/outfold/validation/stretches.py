"""A test set that holds whole stretches of time between those of train, and blocks of train that mimic them."""

import numpy as np

from outfold.validation.future import Timeline, known, lies_ahead, step_of

LONGER_THAN_CHANCE = 4


def has_stretches(line: Timeline) -> bool:
    """Whether test's times are its own, and follow one another in far longer runs than a random split leaves."""
    train, test = np.unique(known(line.train)), np.sort(known(line.test))
    if len(train) < 10 or len(test) == 0:
        return False
    own = test[_distances(test, train) > 0]
    if len(own) < 0.9 * len(test):
        return False
    own = np.unique(own)
    runs = len(np.unique(np.searchsorted(train, own)))
    by_chance = len(own) * (len(train) + 1) / (len(own) + len(train))
    return runs * LONGER_THAN_CHANCE <= by_chance


def time_blocks(line: Timeline, count: int) -> tuple[np.ndarray, float]:
    """Each training row's block, numbered in order of time, and the blocks' usual length."""
    dated = ~np.isnan(line.train)
    moments, moment_of_row = np.unique(line.train[dated], return_inverse=True)
    blocks = np.arange(len(moments)) * min(4 * count, len(moments)) // len(moments)
    if has_stretches(line) and not lies_ahead(line):
        like_test = _blocks_like_test(moments, np.unique(known(line.test)), count)
        blocks = like_test if like_test[-1] + 1 >= count else blocks
    units = np.arange(len(line.train)) % (blocks[-1] + 1)  # undated rows are spread over all blocks
    units[dated] = blocks[moment_of_row]
    return units, float(np.median(_extents(moments, blocks))) + step_of(moments)


def _blocks_like_test(train: np.ndarray, test: np.ndarray, count: int) -> np.ndarray:
    """Blocks as long as test's stretches, or twice that if it better matches test's distance from training rows."""
    step = step_of(train)
    stretch = _runs(test, train)
    length = np.median(_extents(test, stretch)[stretch]) + step
    longest = (train[-1] - train[0] + step) / count
    distance = _distances(test, train).mean()
    choices = [_cut(train, _runs(train, test), min(length * factor, longest), step) for factor in (1, 2)]
    return min(choices, key=lambda blocks: abs(_distance_to_other_blocks(train, blocks) - distance))


def _runs(moments: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Number the runs of `moments` that none of `others` interrupts."""
    return np.unique(np.searchsorted(others, moments), return_inverse=True)[1]


def _bounds(runs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The first and the last position of each run."""
    first = np.flatnonzero(np.diff(runs, prepend=-1))
    return first, np.append(first[1:], len(runs)) - 1


def _extents(moments: np.ndarray, runs: np.ndarray) -> np.ndarray:
    first, last = _bounds(runs)
    return moments[last] - moments[first]


def _cut(moments: np.ndarray, runs: np.ndarray, length: float, step: float) -> np.ndarray:
    """Cut each run into equal pieces of about that length."""
    extents = _extents(moments, runs) + step
    pieces = np.round(extents / length).clip(min=1)
    piece = np.floor((moments - moments[_bounds(runs)[0]][runs]) * (pieces / extents)[runs])
    return np.append(0, (np.diff(runs) != 0) | (np.diff(piece) != 0)).cumsum()


def _distances(moments: np.ndarray, others: np.ndarray) -> np.ndarray:
    """From each moment to the nearest of `others`."""
    padded = np.concatenate([[-np.inf], others, [np.inf]])
    after = np.searchsorted(padded, moments)
    return np.minimum(moments - padded[after - 1], padded[after] - moments)


def _distance_to_other_blocks(moments: np.ndarray, blocks: np.ndarray) -> float:
    first, last = _bounds(blocks)
    padded = np.concatenate([[-np.inf], moments, [np.inf]])
    return float(np.minimum(moments - padded[first][blocks], padded[last + 2][blocks] - moments).mean())
