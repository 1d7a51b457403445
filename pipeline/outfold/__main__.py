"""`python -m outfold`, for where the command is not on the PATH."""

from outfold.cli import main

main()
