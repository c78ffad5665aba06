"""DuckDB, SQLite and a real PostgreSQL as sources."""

import sqlite3
from contextlib import closing
from datetime import datetime

import duckdb
import pandas as pd
import prefect
import pytest
from postgresql import PASSWORD, execute
from readings import cells, read

from risklist import RisklistError, SettingsError, Study, flows
from risklist.settings.databases import refuse_password
from risklist.settings.loading import load_study
from risklist.tasks.sources.conditions import typed_mentions
from risklist.tasks.sources.databases.drivers import fetch_rows, transaction


def in_sqlite(file, statements):
    with closing(sqlite3.connect(file)) as con:
        con.executescript(statements)
    return file


def in_duckdb(file, statements):
    with duckdb.connect(file) as con:
        con.execute(statements)
    return file


def meets(source, condition):
    assert source.for_condition(["id"], []) == {"id": '"id"'}
    return cells(source, condition)


def test_a_schema_named_as_its_file_is_found(opened, tmp_path):
    file = in_duckdb(
        tmp_path / "crm.duckdb",
        """create schema crm; create table crm.crm.members as select 1 as id;
        create table members as select 2 as id; create table others as select 3 as id""",
    )
    named = {"crm.members": 1, "crm.crm.members": 1, "Members": 2, "crm.others": 3}
    assert {text: cells(opened(None, text, file), "id")[0] for text in named} == named


def test_a_condition_sees_a_views_own_types(opened, tmp_path):
    file = in_duckdb(
        tmp_path / "w.duckdb",
        """create view members as select 1 as id, sum(9) as visits, sum(10) as allowed,
        'silver'::enum('silver', 'gold') as tier, 'LEFT' collate nocase as status, 'A' as grade,
        [2::hugeint ** 0] as ones, interval 1 microsecond as wait""",
    )
    source = opened(None, "members", file)
    conditions = ["visits < allowed", "tier < 'gold'::enum('silver', 'gold')", "status = 'left'"]
    for condition in [*conditions, "grade != 'a'", "wait > interval 0 second"]:
        assert meets(source, condition) == [True], condition


def test_a_decimal_id_has_no_decimals(opened, tmp_path):
    duckdb.sql("select 100::decimal(38, 9) as id").to_parquet(str(tmp_path / "m.parquet"))
    source = opened(None, "m.parquet")
    assert cells(source, source.entity_id) == ["100"]


def test_a_sqlite_column_is_typed_by_all_of_its_rows(opened, tmp_path):
    file = in_sqlite(
        tmp_path / "w.sqlite",
        """create table members (id, late, spend, joined date, nothing_yet);
        with recursive n (i) as (select 1 union all select i + 1 from n where i < 3000)
        insert into members select i, null, i, '2024-01-31', null from n;
        insert into members values (9007199254740993, 'x', 0.1 + 0.2, '', null)""",
    )
    source, warnings = opened(None, "MEMBERS", file), []
    found = {name: values[-2:] for name, values in read(source, warnings.append).items()}
    assert found == {
        "late": [None, "x"],
        "spend": [3000, 0.1 + 0.2],
        "joined": [datetime(2024, 1, 31), None],
        "nothing_yet": [None, None],
    }
    assert not warnings
    assert cells(source, source.entity_id)[::3000] == ["1", "9007199254740993"]
    assert opened(None, "select * from members where id < 0; -- none", file).row_count == 0


def test_a_sqlite_file_of_another_name_says_how_to_name_it(opened, tmp_path):
    file = in_sqlite(tmp_path / "w #1.db", "create table members as select 1 as id")
    with pytest.raises(SettingsError, match=r"Name it as sqlite:///w #1\.db"):
        opened(None, "members", file)
    assert opened(None, "members", "sqlite:///w #1.db").row_count == 1
    with pytest.raises(SettingsError, match="Did you mean 'members'"):
        opened(None, "member", "sqlite:///w #1.db")


def test_postgresql_types_arrive_whole(opened, postgresql):
    execute(
        postgresql,
        """create schema crm; create type crm.tier as enum ('silver', 'gold');
        create table crm."Members" as select 12345678901234567891::numeric(30, 4) as id,
        9::numeric as visits, 10.10::numeric(5, 2) as allowed, 1 / 3.0 as third,
        1.5::money as fee, 'NaN'::numeric as odd, 'ab'::char(4) as code, true as active,
        'silver'::crm.tier as tier, 'gold'::crm.tier as best, 'infinity'::date as ends,
        timestamptz '2024-01-31 12:00+02' as seen, array[1] as tags, '{}'::jsonb as extra""",
    )
    source = opened(None, "crm.members", postgresql)
    assert cells(source, source.entity_id) == ["12345678901234567891"]
    for condition in ["visits < allowed", "tier < best", "ends > current_date", "tags[1] = 1"]:
        assert meets(source, condition) == [True], condition
    found = {name: values[0] for name, values in read(source).items()}
    assert pd.isna(found.pop("odd"))
    assert found == {
        **{"visits": 9, "allowed": 10.1, "third": 1 / 3, "fee": 1.5, "code": "ab", "active": True},
        **{"tier": "silver", "best": "gold", "ends": None, "seen": datetime(2024, 1, 31, 10)},
    }


def test_enums_of_one_name_each_keep_their_own_order(opened, postgresql):
    execute(
        postgresql,
        """create schema crm; create type crm.tier as enum ('silver', 'gold');
        create type tier as enum ('gold', 'silver', 'tin'); create domain grade as tier;
        create table members as select 1 as id, 'silver'::crm.tier as a, 'gold'::crm.tier as b,
        'silver'::tier as c, 'gold'::grade as d""",
    )
    assert cells(opened(None, "members", postgresql), "(a < b, c < d)") == [(True, False)]


def test_odd_intervals_and_days_before_christ_arrive_whole(opened, postgresql):
    execute(
        postgresql,
        """create table members as select 1 as id, date '0044-03-15 BC' as day,
        interval '-14 months +2 days -100:03:04.5' as wait, null::interval as never,
        timestamp '0044-03-15 10:00 BC' as at, timestamptz '0044-03-15 10:00+02 BC' as seen""",
    )
    source = opened(None, "members", postgresql)
    assert cells(source, '[day::text, wait::text, never::text, "at"::text, seen::text]') == [
        [
            "0044-03-15 (BC)",
            "-1 year -2 months 2 days -100:03:04.5",
            None,
            "0044-03-15 (BC) 10:00:00",
            "0044-03-15 (BC) 08:00:00+00",
        ]
    ]


@pytest.mark.parametrize(
    "source",
    [
        "select nextval('counter') as id",
        "with gone as (delete from members returning id) select * from gone",
        "select 1 as id; delete from members",
        "delete from members",
    ],
)
def test_a_source_cannot_change_postgresql(opened, postgresql, source):
    execute(postgresql, "create table members as select 1 as id; create sequence counter")
    with pytest.raises(SettingsError):
        opened(None, source, postgresql)
    left = opened(None, "select id, is_called from members, counter", postgresql)
    assert cells(left, "(id, is_called)") == [(1, False)]


def test_a_reading_sees_one_state_of_postgresql(postgresql):
    execute(postgresql, "create table members as select 1 as id")
    with transaction(postgresql, wait_seconds=1) as cursor:
        before = fetch_rows(cursor, "select * from members")
        execute(postgresql, "insert into members values (2)")
        assert fetch_rows(cursor, "select * from members") == before


def test_a_failing_query_quotes_no_cell(opened, postgresql):
    execute(postgresql, "create table members as select 'Kari' as id")
    with pytest.raises(RisklistError) as refusal:
        opened(None, "select id::int from members", postgresql)
    assert "Kari" not in str(refusal.value)
    assert "invalid input syntax for type integer" in str(refusal.value)


def test_a_password_comes_only_from_the_environment(opened, postgresql, monkeypatch, tmp_path):
    monkeypatch.setenv("PGPASSWORD", "wrong-horse")
    with pytest.raises(SettingsError, match="Set PGPASSWORD") as refusal:
        opened(None, "members", postgresql)
    assert "horse" not in str(refusal.value)
    for url in (postgresql.replace("@", f":{PASSWORD}@"), f"{postgresql}?password={PASSWORD}"):
        for text in (f'database = "{url}"', f'[data]\nhistory = ["{url}"]'):
            (tmp_path / "study.toml").write_text(text)
            with pytest.raises(SettingsError, match="holds a password") as refusal:
                load_study(tmp_path / "study.toml")
            assert PASSWORD not in str(refusal.value)


@pytest.mark.parametrize(
    "rest",
    [
        "u:12/ab@host/db",
        "u:two words@host",
        "host?PASSWORD=x",
        "u:12?ab@host/db",
        "u:12?a=b@host",
        "u:12/a?b@host",
        "u:a b?/c@host",
        "u:?@[::1]/db",
    ],
)
def test_a_password_is_refused_whatever_it_holds(rest):
    with pytest.raises(SettingsError, match="holds a password"):
        refuse_password(f"postgresql://{rest}")
    refuse_password(["postgresql://host:5432/db?user=a@b", "postgresql://u@[::1]:5432,b:1/db"])
    refuse_password("postgresql://[::1]:5432/db?user=a@b")


def test_a_password_is_refused_before_prefect_is_given_it(monkeypatch):
    monkeypatch.setattr(prefect.Flow, "__call__", lambda *_, **__: pytest.fail("A flow began."))
    url, study = "postgresql://u:12?ab@127.0.0.1/db", Study(data={"history": "h.csv", "label": "y"})
    for attempt in (
        lambda: flows.outcomes("study.toml", url),
        lambda: flows.contacts(study="study.toml", source=url),
        lambda: study.outcomes(url),
    ):
        with pytest.raises(SettingsError, match="holds a password"):
            attempt()


@pytest.mark.parametrize("name", ["m.csv", "m.parquet"])
def test_a_nan_is_missing_in_a_condition_and_not_the_greatest_number(opened, tmp_path, name):
    rows = "from values (1, 'nan'::float), (2, 200), (3, 5) as members(id, spend)"
    duckdb.execute(f"copy ({rows}) to '{tmp_path / name}'")
    source = opened(None, name)
    for condition, expected in {
        "spend > 100": [None, True, False],
        "spend is null": [True, False, False],
        "isnan(spend)": [True, False, False],
    }.items():
        reading = typed_mentions(source, condition, [])["spend"]
        assert cells(source, condition.replace("spend", reading)) == expected
