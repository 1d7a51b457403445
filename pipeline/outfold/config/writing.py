"""Settings as YAML that a person enjoys editing."""

import io
import textwrap
from typing import Any

from pydantic import BaseModel
from ruamel.yaml import YAML

from outfold.config.params import Config

# Written out for every model, because `dvc exp run -S` sets only keys that exist.
MODEL_KEYS = {"use", "params", "space", "features", "seeds", "refit", "balance", "pseudo_labels"}


def one_line(value: Any) -> str:
    """A value in YAML's flow style, quoted wherever it could be read as something other than itself."""
    yaml = YAML(typ="safe", pure=True)
    yaml.default_flow_style, yaml.width, yaml.sort_base_mapping_type_on_output = True, 10**9, False  # type: ignore[assignment]
    yaml.representer.ignore_aliases = lambda _: True
    text = io.StringIO()
    # Inside a list, a mapping of one pair would lose its braces.
    yaml.dump({"key": value}, text)
    return text.getvalue().strip().removeprefix("{key: ").removesuffix("}")


def params_text(config: Config) -> str:
    """Every setting under its comment."""
    lines: list[str] = []
    for name, field in Config.model_fields.items():
        value = getattr(config, name)
        if isinstance(value, BaseModel):
            plain = value.model_dump(mode="json")
            lines += ["", f"{name}:"]
            for key, inner in type(value).model_fields.items():
                lines += [*_comment(inner.description, "  "), f"  {key}: {one_line(plain[key])}"]
        elif name == "models":
            lines += ["", *_comment(field.description, ""), "models:"]
            for key, model in config.models.items():
                shown = model.model_dump(mode="json", include=MODEL_KEYS | model.model_fields_set)
                lines.append(f"  {one_line(key)}: {one_line(shown)}")
        else:
            lines += [*_comment(field.description, ""), f"{name}: {one_line(value)}"]
    return "\n".join(lines) + "\n"


def _comment(text: str | None, indent: str) -> list[str]:
    return textwrap.wrap(text or "", 120, initial_indent=f"{indent}# ", subsequent_indent=f"{indent}# ")
