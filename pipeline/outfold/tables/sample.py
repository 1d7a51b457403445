"""Working out the submission's form from the sample, or from test where there is none."""

import re
from dataclasses import replace

import numpy as np
import polars as pl

from outfold.config.data import DataConfig
from outfold.errors import OutfoldError
from outfold.tables.cells import probe, stacked
from outfold.tables.columns import Typist
from outfold.tables.form import Layout, SubmissionForm
from outfold.tables.names import column_named, counted, listed, matches, quoted
from outfold.tables.roles import Roles
from outfold.tables.table import Table, check_unique, joined_ids
from outfold.tables.targets import class_columns
from outfold.task import Expects, Task


def find_form(
    test: Table,
    sample: Table | None,
    roles: Roles,
    task: Task,
    config: DataConfig,
    expects: Expects,
    notes: list[str],
) -> SubmissionForm:
    group = None
    if expects.answer == "ranking" and task.kind != "multiclass" and config.group:
        group = column_named(config.group, test.columns, "data.group", test.name)
    listing = expects.answer == "ranking" and not group and task.kind != "regression"
    layout: Layout = "top" if listing else "targets"
    if sample is None:
        by_class = task.kind == "multiclass" and expects.answer == "probabilities"
        answers = [f"{task.targets[0]}_{label}" for label in task.classes] if by_class else list(task.targets)
        keys = pl.DataFrame({name: test.text(name) for name in [roles.id] if name is not None})
        header, places = keys.columns + answers, np.arange(test.cells.height)
        notes.append(f"Found no sample submission, so ours has the columns {listed(header)}, in the order of test.")
    else:
        answers, header = roles.answers, sample.columns
        keys = pl.DataFrame({name: sample.text(name) for name in roles.keys})
        if group and list(roles.keys.values()) == [group]:
            layout = "candidates"
        places = _places(test, sample, roles, config, many=layout == "candidates", notes=notes)
    outputs, by_class = _outputs(answers, task, expects, sample.name if sample else "The submission", notes)
    id_ = _candidate_column(test, sample, roles, config) if sample and layout == "candidates" else roles.id
    ids = test.ids(id_)
    if sample is None and id_ is not None and id_ != group:
        check_unique(ids, test.name)
    listed_in_sample = sample and layout in ("top", "candidates")
    return SubmissionForm(
        header=header,
        keys=keys,
        test_ids=ids,
        places=places,
        outputs=outputs,
        layout="classes" if by_class else layout,
        labelled=listing or (expects.answer == "labels" and task.kind != "regression"),
        top=expects.top,
        separator=_separator(sample.text(answers[0]), task) if sample and listed_in_sample else " ",
        # Far below a class seen once, and yet a bounded loss under logloss if the class does turn up.
        unseen_share=1e-5,
    )


def form_for_later_test(
    form: SubmissionForm, first: Table, later: Table, roles: Roles, config: DataConfig, sample: Table | None
) -> SubmissionForm:
    """The same header over another file's rows, in that file's order unless they are the first test's."""
    sources = roles.keys if sample else {name: name for name in form.keys.columns}
    id_ = _candidate_column(first, sample, roles, config) if sample and form.layout == "candidates" else roles.id
    named = [name for name in (*sources.values(), id_) if name is not None]
    if first.cells.height == later.cells.height and all(first.text(name).equals(later.text(name)) for name in named):
        return form
    start = int(form.keys.width > 0 and form.keys.item(0, 0) == "1")
    numbers = pl.int_range(start, later.cells.height + start, eager=True).cast(pl.String)
    keys = pl.DataFrame({name: numbers if source is None else later.text(source) for name, source in sources.items()})
    places = np.arange(later.cells.height)
    if form.layout == "candidates":
        groups, keys = keys.to_series(), keys.unique(maintain_order=True)
        places = _positions(groups, keys.to_series()).to_numpy()
    elif keys.width:
        check_unique(joined_ids(keys.get_columns()), later.name)
    return replace(form, keys=keys, places=places, test_ids=later.ids(id_))


def _positions(values: pl.Series, among: pl.Series) -> pl.Series:
    return values.replace_strict(among, pl.int_range(len(among), eager=True), default=None, return_dtype=pl.Int64)


def _places(test: Table, sample: Table, roles: Roles, config: DataConfig, many: bool, notes: list[str]) -> np.ndarray:
    """For each test row, its row in the sample. With `many`, test rows may share one."""
    keys = {name: source for name, source in roles.keys.items() if source is not None}
    height = test.cells.height
    if not keys:
        if sample.cells.height != height:
            raise OutfoldError(
                f"{sample.name} has {counted(sample.cells.height, 'row')} and {test.name} has {height:,}, with no id "
                "in common; download them again, or name test's id column as data.id in params.yaml."
            )
        notes.append(f"{test.name} shares no id with {sample.name}, so their {height:,} rows are matched by position.")
        return np.arange(height)
    wanted, given = (
        joined_ids([sample.text(name) for name in keys]),
        joined_ids([test.text(name) for name in keys.values()]),
    )
    if not many:
        check_unique(given, test.name)
        if wanted.equals(given):
            return np.arange(height)
    check_unique(wanted, sample.name)
    places = _positions(given, wanted)
    if places.has_nulls():
        # The files may spell the same ids differently: 7.0 and 7, or a date in two formats.
        columns = (stacked([test.cells[source], sample.cells[name]]) for name, source in keys.items())
        typed = joined_ids(Typist(config, test.name, kinds={}).typed(columns).get_columns())
        if typed[height:].drop_nulls().n_unique() == len(wanted) and (many or typed[:height].n_unique() == height):
            places = _positions(typed[:height], typed[height:])
    absent = wanted.filter(~np.isin(np.arange(len(wanted)), places.drop_nulls().to_numpy()))
    for ids, holder, lacker in ((absent, sample, test), (given.filter(places.is_null()), test, sample)):
        if len(ids):
            raise OutfoldError(
                f"{holder.name} has {counted(len(ids), 'id')} that {lacker.name} lacks: {listed(ids.head(5))}. "
                "One of them is cut short or from another competition; download them again."
            )
    return places.to_numpy()


def _outputs(
    answers: list[str], task: Task, expects: Expects, file: str, notes: list[str]
) -> tuple[dict[str, int | None], bool]:
    """What each answer column holds, and whether that is a class rather than a target."""
    targets = list(task.targets)
    if len(answers) > 1 and task.kind in ("binary", "multiclass") and expects.answer != "ranking":
        codes = class_columns(answers, task.classes)
        if len(codes) < len(task.classes):
            raise OutfoldError(
                f"{file}: the columns {listed(answers)} are not named after the classes of {quoted(targets[0])}, "
                f"{listed(task.classes)}; check data.target in params.yaml, or rename them."
            )
        if unseen := [name for name in answers if name not in codes]:
            notes.append(f"{file} has {counted(len(unseen), 'class')} that train lacks, {listed(unseen)}: kept near 0.")
        return {name: codes.get(name) for name in answers}, True
    needed = task.outputs if expects.answer == "probabilities" else len(targets)
    if len(answers) != needed:
        raise OutfoldError(
            f"{file} has {counted(len(answers), 'column')} to fill ({listed(answers)}), but the metric gives {needed} "
            f"for {listed(targets)} as a {task.kind} task{f' of {listed(task.classes)}' if task.classes else ''}; "
            "check those labels, and the metric and data.target in params.yaml."
        )
    named = matches(answers, targets)
    rest = dict(
        zip([n for n in answers if n not in named], [n for n in targets if n not in named.values()], strict=True)
    )
    if len(rest) > 1:
        notes.append(f"{file}: {len(rest)} columns, {listed(rest)}, are filled in order with {listed(rest.values())}.")
    return {name: targets.index((named | rest)[name]) for name in answers}, False


def _separator(lists: pl.Series, task: Task) -> str:
    """What stands between the items of the sample's lists."""
    labels = "|".join(re.escape(label) for label in sorted(task.classes, key=len, reverse=True))
    item = rf"(?:{labels}|[^\s,;|]+)" if task.kind == "multiclass" else r"[^\s,;|]+"
    found = (re.match(rf"(?>{item})([\s,;|]+)\S", text) for text in probe(lists))
    return next((match[1] for match in found if match), " ")


def _candidate_column(test: Table, sample: Table, roles: Roles, config: DataConfig) -> str:
    """Test's column whose values fill the sample's lists."""
    others = [name for name in test.columns if name not in roles.keys.values()]
    if config.id and roles.id in others:
        return str(roles.id)
    items = probe(sample.text(roles.answers[0])).str.extract_all(r"[^\s,;|]+").explode().drop_nulls()
    found = list(matches(roles.answers, others).values())
    found = found or [name for name in others if items.is_in(test.text(name).implode()).all()]
    if len(found) != 1:
        raise OutfoldError(
            f"{sample.name} lists candidates for each {quoted(config.group)}, and it is not clear which column of "
            f"{test.name} names them; set data.id in params.yaml."
        )
    return found[0]
