"""The user's own code, named in `params.yaml` by import path."""

import pkgutil
from typing import Any

from outfold.errors import OutfoldError


def import_named(path: str, key: str) -> Any:
    """The object at `package.module.name`, which the setting `key` asks for."""
    try:
        return pkgutil.resolve_name(path)
    except (ImportError, AttributeError, ValueError) as fault:
        raise OutfoldError(
            f'params.yaml: {key} is "{path}", which cannot be imported ({fault}); install it, or put it in features/.'
        ) from fault
