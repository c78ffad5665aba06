"""Extra visits per 1,000 e-mails in the top 30% of Hillstrom's trial, on held-out rows.

    python benchmarks/hillstrom.py DATA_FOLDER

The folder holds hillstrom.csv: Kevin Hillstrom's MineThatData e-mail trial of 2008.
"""

import argparse
import tempfile
from pathlib import Path

import risklist
from risklist.models.campaigns.arm_comparison import Z


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        study = risklist.Study(
            results=f"{folder}/results.duckdb",
            seed=args.seed,
            data={
                "history": str(args.data.resolve() / "hillstrom.csv"),
                "label": "visit",
                "goal": "cause",
                "ignore": ["conversion", "spend"],
            },
            checks={"prevalence": [0.07, 0.3]},
            trial={"arm": "treatment", "control": "No E-Mail"},
        )
        study.train()
        gains, arms = study.table("trial_gains"), study.table("trial_arms")
    top = gains[gains["top_fraction"].astype(float) == 0.3].copy()
    top["gain"] = [
        f"{1000 * row['effect']:.0f} ± {1000 * (row['effect_high'] - row['effect']) / Z:.0f}"
        for row in top.to_dict("records")
    ]
    shown = top.pivot(index="arm", columns="ranking", values="gain")
    print(shown.join(arms.set_index("arm")["varies_with"]).to_string())


if __name__ == "__main__":
    main()
