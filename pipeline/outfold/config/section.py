"""The base of every section of `params.yaml`."""

from typing import Any

from pydantic import BaseModel, ConfigDict, model_validator


class Section(BaseModel):
    """Frozen, and strict about unknown keys. A field's docstring is its comment in the file that `init` writes."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", use_attribute_docstrings=True, coerce_numbers_to_str=True, defer_build=True
    )

    @model_validator(mode="before")
    @classmethod
    def _empty_is_default(cls, given: Any) -> Any:
        """YAML reads a key with nothing under it, or with only comments, as null."""
        if not isinstance(given, dict):
            return {} if given is None else given
        defaulted = {name for name, f in cls.model_fields.items() if f.default is not None and not f.is_required()}
        return {key: value for key, value in given.items() if value is not None or key not in defaulted}
