"""The user's own code, named in `params.yaml` by import path."""

import pkgutil
import sys
from pathlib import Path
from typing import Any

from outfold.digests import digest
from outfold.errors import OutfoldError

_user_folder: Path | None = None


def use_folder(folder: Path) -> None:
    """Make it the one place of the user's code, forgetting the modules of the one before."""
    global _user_folder
    if folder == _user_folder:
        return
    if _user_folder:
        sys.path[:] = [entry for entry in sys.path if entry != str(_user_folder)]
        for name, module in list(sys.modules.items()):
            if _is_users(Path(getattr(module, "__dict__", {}).get("__file__") or ""), _user_folder):
                del sys.modules[name]
    _user_folder = folder
    sys.path.insert(0, str(folder))


def user_sources() -> dict[str, bytes]:
    """The Python files of that folder, for a process that has no access to it."""
    if not (folder := _user_folder):
        return {}
    paths = sorted(path for path in folder.rglob("*.py") if _is_users(path, folder))
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def use_sources(sources: dict[str, bytes], scratch: Path) -> None:
    folder = scratch / f"features-{digest({name: text.hex() for name, text in sources.items()})}"
    if folder != _user_folder:
        for name, text in sources.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(text)
        use_folder(folder)


def _is_users(path: Path, folder: Path) -> bool:
    """In outfold's own repository the feature library lies there too."""
    return path.is_relative_to(folder) and not path.is_relative_to(folder / "outfold_features")


def import_named(path: str, key: str) -> Any:
    """The object at `package.module.name`, which the setting `key` asks for."""
    try:
        return pkgutil.resolve_name(path)
    except (ImportError, AttributeError, ValueError) as fault:
        raise OutfoldError(
            f'params.yaml: {key} is "{path}", which cannot be imported ({fault}); install it, or put it in features/.'
        ) from fault
