"""Candidate features, the likeliest first, and the steps that would make the chosen ones."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import combinations
from typing import Any

import numpy as np
import polars as pl

from outfold.config.features import DEFAULT_SET, Step
from outfold.execution.outcome import Outcome
from outfold.heads import Head
from outfold.recipe.steps import bind
from outfold.recipe.workbench import Workbench
from outfold.search.screen import binned
from outfold.validation import horizon
from outfold_features import STEPS
from outfold_features.codes import combine_codes, key_codes

Key = tuple[str, ...]
Codes = tuple[np.ndarray, int]

MOST_COLUMNS = 60
MOST_DERIVED = 8
FEW_VALUES = 32
FEWEST_ALIKE = 4
# Levels that hardly repeat cannot carry a target mean from one row to another.
MOST_LEVELS_A_ROW = 0.9


@dataclass(frozen=True, eq=False)
class Proposal:
    """One `item` for the list `option` of a `step`; or, without an option, all the options of a step."""

    step: str
    option: str | None
    item: Any
    codes: Callable[[], Codes]

    @property
    def name(self) -> str:
        def words(item: Any) -> str:
            values = item.values() if isinstance(item, dict) else item
            return " ".join(map(words, values)) if isinstance(item, list | tuple | dict) else str(item)

        return f"{self.step}({words(self.item)})"


class Proposer:
    """Proposes over the columns of a workbench, ranked by importance. Codes cover only the probe's rows."""

    def __init__(self, bench: Workbench, probe: Outcome) -> None:
        self.importance, rows = probe.importance, probe.rows
        made_by_search = ("count(", "sin", "cos", "word_svd")
        # What is learned of the values of a column that runs away is of no use in test.
        runaways = [column.name for column in probe.dataset.tables[DEFAULT_SET].columns if column.runs_away]
        own = [
            name
            for name in bench.visible("number", "category", "code")
            if not (name.startswith(made_by_search) and "(" in name) and name not in runaways
        ]
        self.columns = sorted(own, key=self.worth, reverse=True)[:MOST_COLUMNS]
        self.bench, self.rows, self.helpers = bench, rows, dict[str, Step]()
        self._codes: dict[str, Codes] = {}
        values = {name: self.codes((name,))[1] for name in self.columns}
        self.numbers = [name for name in self.columns if bench.kinds[name] == "number" and values[name] > 2]
        self.encoded = set(bench.mean_keys)
        # What stands for each column in a combination: itself if its values repeat, and a number's bins.
        self.members: list[str] = []
        self.coarser: list[str] = []
        # Each column with few values: itself, or a number's bins.
        self.coarse = {name: name for name in self.columns if values[name] <= FEW_VALUES}
        for name in self.columns:
            if values[name] <= len(rows) / 4:
                self.members.append(name)
            if name in self.numbers and values[name] > FEW_VALUES and len(self.coarser) < 4 * MOST_DERIVED:
                bins = self._derive(name, "bins", n_bins=8)
                self.members += bins
                self.coarse |= zip([name], bins, strict=False)
                place = -int(np.floor(np.log10(np.std(bench.frame[name].drop_nulls().head(10_000).to_numpy()) + 1e-9)))
                place = int(np.clip(place, -12, 12))
                self.coarser += self._derive(name, "round", decimals=[place + 1])
                self.coarser += self._derive(name, "round", decimals=[place + 2])
                self.coarser += self._derive(name, "digits", positions=[0])
                self.coarser += self._derive(name, "digits", positions=[-1])

    def worth(self, name: str) -> float:
        return sum(self.importance.get(form, 0) for form in (name, f"mean({name})", f"count({name})"))

    def _derive(self, column: str, step: str, **options: Any) -> list[str]:
        helper, before = Step(step=step, columns=[column], hidden=True, **options), self.bench.kinds
        self.bench = self.bench.applying([helper])
        new = [name for name in self.bench.kinds if name not in before]
        self.helpers |= dict.fromkeys(new, helper)
        return new

    def codes(self, key: Key) -> Codes:
        for name in key:
            if name not in self._codes:
                self._codes[name] = key_codes(self.bench.frame.select(name)[self.rows], [name])
        codes = self._codes[key[0]]
        for name in key[1:]:
            codes = combine_codes(*codes, *self._codes[name])
        return codes

    def means(self, keys: Iterable[Key]) -> Iterator[Proposal]:
        for key in keys:
            if key not in self.encoded and len({self._source(name) for name in key}) == len(key):
                yield Proposal("target_mean", "keys", key, partial(self.codes, key))

    def singles(self) -> Iterator[Proposal]:
        """Numbers as categories, with their roundings and digits."""
        return self.means((name,) for name in [*self.columns, *self.coarser] if self.repeats(name))

    def repeats(self, name: str) -> bool:
        """Whether it has more values than a tree tells apart at once, and few enough to recur."""
        return 3 < self.codes((name,))[1] < MOST_LEVELS_A_ROW * len(self.rows)

    def pairs(self) -> Iterator[Proposal]:
        return self.means(_likeliest_pairs(self.members))

    def longer(self, keys: Sequence[Key]) -> Iterator[Proposal]:
        order = {name: place for place, name in enumerate(self.members)}
        grown = (sorted((*key, name), key=order.__getitem__) for name in self.members for key in keys)
        return self.means(dict.fromkeys(map(tuple, grown)))

    def arithmetic(self) -> Iterator[Proposal]:
        for a, b in _likeliest_pairs(self.numbers):
            yield from self._computed("arithmetic", "terms", [(a, sign, b) for sign in "/-*+"])

    def row_statistics(self) -> Iterator[Proposal]:
        """Across columns on one scale, such as ratings or readings, whose sum trees could only build split by split."""
        names = [name for name in self.bench.visible("number") if "(" not in name]
        for group in _on_one_scale(self.bench.frame[names].head(10_000)) if names else ():
            for statistic in ("sum", "std", "max", "min"):
                options = {"columns": group, "statistics": [statistic]}
                [column] = STEPS["row_stats"]([statistic]).fit_transform(self.bench.frame[group])
                if column.name not in self.bench.kinds:
                    yield Proposal("row_stats", None, options, partial(self._binned, column))

    def counts(self) -> Iterator[Proposal]:
        for key in [*((name,) for name in self.columns), *_likeliest_pairs(self.members)]:
            if self.codes(key)[1] > FEW_VALUES:
                yield from self._computed("count", "keys", [key])

    def statistics(self) -> Iterator[Proposal]:
        groups = [name for name in self.columns if 2 < self.codes((name,))[1] < MOST_LEVELS_A_ROW * len(self.rows)]
        for key in groups[:16]:
            terms = [(v, stat, key) for v in self.numbers[:8] if v != key for stat in ("mean", "deviation", "std")]
            terms += [(other, "nunique", key) for other in groups[:8] if other != key]
            yield from self._computed("group_stats", "terms", terms) if terms else ()

    def lags(self, time: str, head: Head) -> Iterator[Proposal]:
        """The past of the whole table, of each category, and of all categories together."""
        bench = self.bench
        categories = [name for name in self.columns if bench.kinds[name] == "category"]
        ahead = horizon(bench.frame, time, bench.train_rows)
        for by in dict.fromkeys([tuple(categories[:4]), *((name,) for name in categories[:4]), ()]):
            entity: dict[str, Any] = {"time": time, **({"by": list(by)} if by else {})}
            choices = [
                ("lags", entity | {"columns": [name], "windows": [7]}) for name in self.numbers[:3] if name != time
            ]
            for step, options in [("target_lags", entity | {"horizon": ahead}), *choices] if ahead > 0 else choices:
                bound = bind(Step(step=step, **options), bench.kinds)
                frame = bench.frame.select(bound.columns).head(bench.train_rows)
                for column in bound.fit_transform(bound.transformer(), frame, head.y):
                    yield Proposal(step, None, options, partial(self._binned, column))

    def _computed(self, step: str, option: str, items: list[Any]) -> Iterator[Proposal]:
        """The library's own step computes the candidates, so what is screened is what would be used."""
        transformer = STEPS[step](**{option: items})
        columns = transformer.fit_transform(self.bench.frame[transformer.named_columns()])
        for item, column in zip(items, columns, strict=True):
            if column.name not in self.bench.kinds:
                yield Proposal(step, option, item, partial(self._binned, column))

    def _binned(self, column: pl.Series) -> Codes:
        return binned(column.to_numpy()[self.rows])

    def _source(self, name: str) -> str:
        return self.helpers[name].columns[0] if name in self.helpers else name

    def steps(self, chosen: Sequence[Proposal]) -> list[Step]:
        lists: dict[tuple[str, str], list[Any]] = {}
        whole: list[Step] = []
        for proposal in chosen:
            if proposal.option is None:
                whole += [step] if (step := Step(step=proposal.step, **proposal.item)) not in whole else []
                continue
            lists.setdefault((proposal.step, proposal.option), []).append(list(proposal.item))
            # How far a level's mean can be trusted depends on its count.
            is_key = proposal.step == "target_mean" and len(proposal.item) == 1
            if (
                is_key
                and proposal.codes()[1] > FEW_VALUES
                and list(proposal.item) not in lists.get(("count", "keys"), [])
            ):
                lists.setdefault(("count", "keys"), []).append(list(proposal.item))
        used = {name for items in lists.values() for item in items for name in item}
        helpers = [step for name, step in self.helpers.items() if name in used]
        return helpers + whole + [Step(step=step, **{option: items}) for (step, option), items in lists.items()]


def _on_one_scale(numbers: pl.DataFrame) -> Iterator[list[str]]:
    """Groups of columns with a like mean and spread."""
    means, spreads = (np.array(part.cast(pl.Float64).row(0), float) for part in (numbers.mean(), numbers.std()))
    left = spreads > 0
    for first in np.argsort(spreads):
        alike = left & (spreads < 2 * spreads[first]) & (np.abs(means - means[first]) < 1.5 * spreads[first])
        if left[first] and alike.sum() >= FEWEST_ALIKE:
            left &= ~alike
            yield [numbers.columns[position] for position in np.flatnonzero(alike)]
        left[first] = False


def _likeliest_pairs(names: Sequence[str]) -> list[Key]:
    """All pairs among the first two names, then among the first three, and so on."""
    return [(names[a], names[b]) for a, b in sorted(combinations(range(len(names)), 2), key=lambda pair: pair[::-1])]
