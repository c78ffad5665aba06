"""Made-up timelines of any size, over 24 months: entities with 25 events each, and orders."""

from pathlib import Path

import duckdb

STUDY = """\
[data]
id = "id"
horizon_days = 30
carry = ["region"]

[timeline]
entities = "entities.parquet"
enters = "joined_on"
predict = "faults"

[events.faults]
source = "faults.parquet"
time = "happened_at"

[events.uses]
source = "uses.parquet"
time = "happened_at"

[[campaigns]]
name = "checks"
contacts = 1_000
interventions = [{ name = "check", cost = 1, efficacy = 0.3 }]
"""
# Low numbers have more uses and more faults. The events are in no order.
TABLES = {
    "entities": """
        select 'E' || i as id, date '2022-01-01' + (uniform(i, 1) * 500)::int as joined_on,
            (18 + uniform(i, 2) * 70)::int as age, 'R' || (uniform(i, 3) * 12)::int as region
        from range($entities) as numbers(i)""",
    "uses": """
        select 'E' || floor(uniform(i, 4) ** 1.5 * $entities)::int as id,
            moment(i, 5) as happened_at,
            round(-40 * ln(uniform(i, 6) + 1e-9), 2) as amount,
            ['web', 'shop', 'phone'][1 + floor(uniform(i, 7) ** 2 * 3)::int] as channel
        from range(($entities * 24.75)::bigint) as numbers(i)""",
    "faults": """
        select 'E' || floor(uniform(i, 8) ** 2.5 * $entities)::int as id,
            moment(i, 9) as happened_at
        from range($entities // 4) as numbers(i)""",
}


ORDERS_STUDY = """\
[data]
id = "id"
person = "customer"
horizon_days = 14

[timeline]
entities = "orders.parquet"
after = "placed_at"
predict = "returns"

[events]
returns = { source = "returns.parquet", time = "returned_at", of = "customer" }
orders = { source = "orders.parquet", time = "placed_at", of = "customer" }
sales = { source = "orders.parquet", time = "placed_at", of = "merchant" }

[model]
candidates = ["logistic"]

[[campaigns]]
name = "checks"
contacts = 50
interventions = [{ name = "check", cost = 1, efficacy = 0.3 }]
"""
# Ten orders a customer, and 50 merchants, of which the first has half the orders.
ORDERS = {
    "orders": """
        select 'O' || i as id, 'C' || floor(uniform(i, 1) * $entities / 10)::int as customer,
            'M' || if(uniform(i, 2) < 0.5, 0, 1 + floor(uniform(i, 3) * 49)::int) as merchant,
            moment(i, 4) as placed_at, round(-40 * ln(uniform(i, 5) + 1e-9), 2) as amount
        from range($entities) as numbers(i)""",
    "returns": """
        select 'C' || floor(uniform(i, 6) ** 2 * $entities / 10)::int as customer,
            moment(i, 7) as returned_at
        from range($entities // 10) as numbers(i)""",
}


def write_timeline(folder: Path, entities: int, *, of_orders: bool = False) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    with duckdb.connect(config={"memory_limit": "1GB"}) as con:
        con.execute("set enable_progress_bar = false")
        con.execute("create macro uniform(i, salt) as hash(xor(hash(i), hash(salt))) / 2 ** 64")
        con.execute(
            "create macro moment(i, salt) as "
            "timestamp '2023-01-01' + to_seconds(floor(uniform(i, salt) * 731 * 86400))"
        )
        for name, query in (ORDERS if of_orders else TABLES).items():
            values = {"entities": entities, "file": str(folder / f"{name}.parquet")}
            con.execute(f"copy ({query}) to $file", values)
    (folder / "study.toml").write_text(ORDERS_STUDY if of_orders else STUDY)
    return folder / "study.toml"
