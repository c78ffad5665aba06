"""`risklist demo --tables` and `--next-month`, which stand in for the tutorial's gym."""

from argparse import Namespace
from datetime import timedelta

from risklist.cli.demos.tutorial import FILES, play_month, write_tables
from risklist.wording import day_in_words, listing


def tables(args: Namespace) -> None:
    last = write_tables(args.folder) - timedelta(1)
    print(f"Wrote {listing(FILES)} in {args.folder}, up to {day_in_words(last)}.")


def next_month(args: Namespace) -> None:
    file, following = play_month(args.folder)
    print(f"The team made its calls, and filled in the status column of {file}.")
    print(f"The gym's tables now go up to {day_in_words(following - timedelta(1))}.")
