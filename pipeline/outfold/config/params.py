"""`params.yaml` as one frozen, validated value."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from pydantic import Field, ValidationError
from ruamel.yaml import YAML, YAMLError
from ruamel.yaml.error import MarkedYAMLError

from outfold.config.blend import BlendConfig
from outfold.config.budget import BudgetConfig
from outfold.config.data import DataConfig
from outfold.config.features import FeaturesConfig
from outfold.config.models import ModelConfig, TuneConfig
from outfold.config.section import Section
from outfold.config.submission import SubmissionConfig
from outfold.config.validation import ValidationConfig
from outfold.errors import OutfoldError, suggestion


class Config(Section):
    format: int = Field(default=1, ge=1, le=1)
    """The version of this file's format."""
    seed: int = Field(default=0, ge=0, lt=2**31)
    """Decides the folds and every random choice."""
    metric: str
    """The competition's metric, such as auc, logloss, rmse or map@3, or the import path of your own."""
    data: DataConfig = Field(default_factory=DataConfig)
    budget: BudgetConfig = Field(default_factory=BudgetConfig)
    validation: ValidationConfig = Field(default_factory=ValidationConfig)
    features: FeaturesConfig = Field(default_factory=FeaturesConfig)
    models: dict[str, ModelConfig]
    """With `use: auto` the budget decides if and how often a model runs; true always runs it. See docs/models.md."""
    tune: TuneConfig = Field(default_factory=TuneConfig)
    blend: BlendConfig = Field(default_factory=BlendConfig)
    submission: SubmissionConfig = Field(default_factory=SubmissionConfig)

    def only(self, sections: tuple[str, ...]) -> Config:
        """A copy on which reading any other section fails, so that a stage cannot use what DVC does not watch."""
        copy = self.model_copy()
        for name in type(self).model_fields.keys() - set(sections):
            del copy.__dict__[name]
        return copy


def load_config(path: Path) -> Config:
    if not path.is_file():
        raise OutfoldError(f"{path.name} is not in this folder; make it a project with `outfold init SOURCE`.")
    try:
        # DVC reads the file with this library too, so both see the same values.
        settings = YAML(typ="safe").load(path.read_bytes())
    except MarkedYAMLError as fault:
        raise OutfoldError(f"{path.name} is not valid YAML: {_locate(fault)}") from fault
    except YAMLError as fault:
        raise OutfoldError(f"{path.name} is not text in UTF-8; save it in that encoding.") from fault
    if not isinstance(settings, dict):
        raise OutfoldError(f"{path.name} holds no settings; `outfold init` writes one that does.")
    return parse_config(settings)


def _locate(fault: MarkedYAMLError) -> str:
    # YAML often notices a slip only on a later line, and the line that it began reading at is then the one to mend.
    began = fault.context_mark if fault.context and "scanning" in fault.context else None
    line = (began or fault.problem_mark).line + 1
    return f"{fault.problem}, at or just before line {line}; look there for a tab, an odd space or a missing quote."


def parse_config(settings: Mapping[str, Any]) -> Config:
    try:
        return Config.model_validate(settings)
    except ValidationError as fault:
        raise OutfoldError(f"params.yaml: {_explain(fault.errors()[0])}") from fault


def _explain(error: Mapping[str, Any]) -> str:
    # Pydantic ends the place of a fault in a union with the type that it tried.
    place = [str(part) for part in error["loc"] if part not in ("bool", "int", "float", "str")]
    key = ".".join(place)
    if error["type"] == "extra_forbidden":
        return f'there is no key "{key}"; {suggestion(place[-1], _keys_beside(place))}'
    if error["type"] == "missing" or error["input"] is None:
        return f"{key} is missing; add it."
    if key == "format":
        return f"format is {error['input']!r}, which this outfold cannot read; upgrade outfold."
    reason = error["msg"].removeprefix("Value error, ")
    if place[-1:] == ["use"]:
        reason = "choose auto, true or false"
    return f"{key} is {error['input']!r}; {reason[0].lower()}{reason[1:]}."


def _keys_beside(place: list[str]) -> list[str]:
    schema = Config.model_json_schema()
    node = schema
    for part in place[:-1]:
        node = node.get("properties", {}).get(part) or node.get("additionalProperties") or node.get("items", {})
        node = schema["$defs"][node["$ref"].rpartition("/")[2]] if "$ref" in node else node
    return list(node.get("properties", {}))


def with_assignments(settings: dict[str, Any], assignments: Iterable[str]) -> dict[str, Any]:
    """`settings` with each `section.key=value` put in; the value is read as YAML."""
    for assignment in assignments:
        key, is_pair, text = assignment.partition("=")
        *sections, last = key.split(".")
        place = settings
        for section in sections:
            place = place.setdefault(section, {}) if isinstance(place, dict) else place
        if not is_pair or not isinstance(place, dict):
            raise OutfoldError(f'"{assignment}" sets no key; write it like data.date_order=day_first.')
        try:
            place[last] = YAML(typ="safe").load(text)
        except YAMLError as fault:
            raise OutfoldError(f'the value in "{assignment}" is not YAML; put it in quotes.') from fault
    return settings
