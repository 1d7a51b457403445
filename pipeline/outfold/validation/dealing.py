"""Dealing rows, or whole groups of them, into folds of like size and like targets."""

import numpy as np

from outfold.task import Split

PLACED_ONE_BY_ONE = 500


def splits_of(fold: np.ndarray) -> list[Split]:
    """A split for each fold number; rows numbered -1 are always trained on."""
    return [split_of(fold != number, fold == number) for number in range(fold.max() + 1)]


def split_of(fit: np.ndarray, valid: np.ndarray) -> Split:
    return Split(fit=np.flatnonzero(fit).astype(np.int32), valid=np.flatnonzero(valid).astype(np.int32))


def places(strata: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Each row's place in a line that is sorted by stratum and shuffled within each."""
    shuffled = random.permutation(np.arange(len(strata), dtype=np.int32))
    narrow = strata.astype(np.min_scalar_type(strata.max()))  # NumPy sorts 8 and 16 bits in linear time
    place = np.empty(len(strata), dtype=np.int32)
    place[shuffled[np.argsort(narrow[shuffled], kind="stable")]] = np.arange(len(strata), dtype=np.int32)
    return place


def deal_rows(strata: np.ndarray, count: int, random: np.random.Generator) -> np.ndarray:
    """Dealing carries on from one stratum to the next, so classes rarer than the folds spread evenly too."""
    return places(strata, random) % count


def deal_groups(units: np.ndarray, strata: np.ndarray, count: int, random: np.random.Generator) -> np.ndarray:
    """Small groups are dealt in turn; then each large one goes to the fold that has least of what it holds."""
    sizes = np.bincount(units)
    if len(sizes) == count:
        return units
    by_size = np.argsort(-sizes * random.uniform(0.8, 1.25, len(sizes)))  # the jitter makes repeats differ
    large, small = by_size[:PLACED_ONE_BY_ONE], random.permutation(by_size[PLACED_ONE_BY_ONE:])
    fold = np.full(len(sizes), -1)
    mean_stratum = np.bincount(units, strata) / sizes
    fold[small[np.lexsort((sizes[small], mean_stratum[small]))]] = np.arange(len(small)) % count

    # One table of counts by stratum: a line for each fold so far, then one for each large group.
    line = fold.copy()
    line[large] = count + np.arange(len(large))
    width = strata.max() + 1
    table = np.bincount(line[units] * width + strata, minlength=(count + len(large)) * width).reshape(-1, width)
    table = np.column_stack([table, table.sum(axis=1)])
    held, totals = table[:count], table.sum(axis=0).clip(min=1)
    for group, holds in zip(large, table[count:], strict=True):
        fold[group] = (held * (holds / totals)).sum(axis=1).argmin()
        held[fold[group]] += holds
    return fold[units]


def deal_blocks(blocks: np.ndarray, count: int, random: np.random.Generator) -> np.ndarray:
    """Every `count` successive blocks of time go to different folds, so each fold spans the whole period."""
    rounds = np.tile(np.arange(count), (blocks.max() // count + 1, 1))
    return random.permuted(rounds, axis=1).ravel()[blocks]


def draw_rows(strata: np.ndarray, share: float, random: np.random.Generator) -> np.ndarray:
    """A mask of that share of every stratum."""
    steps = (places(strata, random) + random.random()) * share
    return np.floor(steps + share) > np.floor(steps)


def draw_units(units: np.ndarray, share: float, random: np.random.Generator) -> np.ndarray:
    """A mask of whole units, at least one, that hold as nearly that share of the rows as their order allows."""
    sizes = np.bincount(units)
    order = random.permutation(len(sizes))
    last = np.abs(sizes[order].cumsum() - share * len(units)).argmin()
    return np.isin(units, order[: last + 1])
