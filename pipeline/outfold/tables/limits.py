"""Sizes past which a file is more likely damaged or hostile than a competition's."""

from outfold.errors import OutfoldError

COLUMNS = 50_000
CLASSES = 2_000
CELL_BYTES = 1_000_000
UNPACKED_BYTES = 50 * 10**9
# Tables shrink by 3 to 30 times. Small archives are exempt, since a constant column shrinks by far more.
PACKING_RATIO = 200
ALWAYS_UNPACKED_BYTES = 250 * 10**6


def check_unpacked(name: str, packed: int, unpacked: int) -> None:
    limit = min(UNPACKED_BYTES, max(ALWAYS_UNPACKED_BYTES, PACKING_RATIO * packed))
    if unpacked > limit:
        raise OutfoldError(
            f"{name} unpacks to more than {limit / 1e6:,.0f} MB, the limit for an archive of its size; "
            "if you trust it, unpack it yourself."
        )


def check_width(name: str, columns: int) -> None:
    if columns > COLUMNS:
        raise OutfoldError(f"{name} has {columns:,} columns, and the limit is {COLUMNS:,}; keep fewer of them.")
