"""Reproduces the published methods, and measures the defaults. See docs/methods/accuracy.md."""

import argparse
from pathlib import Path

from reproductions import intervals, prevalence_shift, stroke_article

PARTS = {
    1: ("The prevalence-shift notebook's tables", prevalence_shift.published_tables),
    2: ("`risklist run` with default settings on the notebook's data", prevalence_shift.defaults),
    3: ("The stroke article's table", stroke_article.published_table),
    4: ("Intervals on lift, and random labels", intervals.simulate),
}
NEEDS = {3: ["stroke_article_scores.csv"]}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, nargs="?", help="the folder that part 3 reads")
    parser.add_argument("--part", type=int, nargs="+", choices=PARTS, default=list(PARTS))
    args = parser.parse_args()
    for part in args.part:
        for name in NEEDS.get(part, ()):
            if not args.data or not (args.data / name).is_file():
                parser.error(f"part {part} needs a data folder that holds {name}")
    missed = []
    for part in args.part:
        title, measure = PARTS[part]
        print(f"\n{part}. {title}\n", flush=True)
        if not (measure(args.data) if part in NEEDS else measure()):
            missed.append(part)
    if missed:
        raise SystemExit(f"\nMissed a target in part {', '.join(map(str, missed))}.")
    print("\nEvery target is met.")


if __name__ == "__main__":
    main()
