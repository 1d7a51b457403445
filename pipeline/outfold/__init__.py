"""From a tabular competition's files to a strong submission. `outfold.run` does it from Python."""

from typing import TYPE_CHECKING, Any

from outfold.errors import OutfoldError

if TYPE_CHECKING:
    from outfold.api import Result, run

__all__ = ["OutfoldError", "Result", "run"]


def __getattr__(name: str) -> Any:
    """Every command imports this package, and only the API needs what `outfold.api` loads."""
    if name not in __all__:
        raise AttributeError(f"module 'outfold' has no attribute {name!r}")
    from outfold import api

    return getattr(api, name)
