"""Appending lists to a table, in each kind of database."""

from datetime import date

import pandas as pd
import pytest
from postgresql import execute
from readings import cells

from risklist import RisklistError, SettingsError
from risklist.tasks.db import Workspace
from risklist.tasks.lists.list_tables import is_read
from risklist.tasks.sources.databases import appending
from risklist.tasks.sources.databases.catalogue import Entry

NOTE = "=1'); drop table contacts; -- ø"


@pytest.fixture(params=["out.duckdb", "out.sqlite", "postgresql"])
def database(request, tmp_path):
    if request.param == "postgresql":
        return request.getfixturevalue("postgresql")
    return str(tmp_path / request.param)


@pytest.fixture
def append(tmp_path, database):
    def append_(lists, study="s", **more):
        rows = pd.DataFrame(
            [(entity, list_id) for list_id, ids in lists.items() for entity in ids],
            columns=["entity_id", "list_id"],
        ).assign(risk=0.1, listed_on=date(2024, 1, 31), study=study, **{"A note": NOTE}, **more)
        rows.to_parquet(tmp_path / "rows.parquet")
        names = {"study_column": "study", "list_column": "list_id"}
        target = Workspace.here(tmp_path, database)
        done = appending.append_lists(target, "contacts", tmp_path / "rows.parquet", **names)
        return done.added, done.extra

    return append_


@pytest.fixture
def held(opened, database):
    def held_(cell="study || list_id || entity_id"):
        return sorted(cells(opened(None, "contacts", database), cell))

    return held_


def test_a_list_is_added_once(append, held):
    assert append({"L1": ["007", "8"]}) == (2, 0)
    assert append({"L1": ["007", "8"], "L2": ["8"]}) == (1, 0)
    assert append({"L1": ["007"]}) == (0, 1)
    assert append({"L1": ["9"]}, study="t") == (1, 0)
    assert held() == ["sL1007", "sL18", "sL28", "tL19"]
    assert set(held('("A note", risk, listed_on::date)')) == {(NOTE, 0.1, date(2024, 1, 31))}


def test_a_refusal_adds_nothing(append, held):
    append({"L2": ["1"]})
    with pytest.raises(SettingsError, match="already holds a list L2"):
        append({"L1": ["1"], "L2": ["1", "2"]})
    with pytest.raises(SettingsError, match="lacks the list's columns: phone"):
        append({"L3": ["1"]}, phone="1")
    assert held() == ["sL21"]


def test_a_broken_constraint_adds_nothing_and_quotes_no_one(append, held, tmp_path, database):
    append({"L1": ["Kari"]})
    with appending._session(Workspace.here(tmp_path, database), tmp_path / "rows.parquet") as open_:
        open_.run("create unique index once on contacts (entity_id)")
    with pytest.raises(RisklistError, match=r"(?i)constraint") as refusal:
        append({"L2": ["Ola"], "L3": ["Kari"]})
    assert "Kari" not in str(refusal.value)
    assert held() == ["sL1Kari"]


@pytest.fixture
def create(tmp_path, database):
    def create_(entity_id="text", more="", before=None):
        pd.DataFrame({"entity_id": ["1"]}).to_parquet(rows := tmp_path / "rows.parquet")
        with appending._session(Workspace.here(tmp_path, database), rows) as open_:
            if before:
                open_.run(before)
            open_.run(
                f"create table contacts (entity_id {entity_id}, list_id text, risk float8, "
                f'listed_on date, study text, "A note" text{more})'
            )

    return create_


def test_a_column_of_numbers_takes_only_what_it_can_keep(create, append, held):
    create("bigint", ", zip integer")
    assert append({"L1": ["123", "9007199254740993"]}, zip="10001") == (2, 0)
    assert append({"L1": ["123", "9007199254740993"]}, zip="10001") == (0, 0)
    with pytest.raises(SettingsError, match="entity_id in contacts would change"):
        append({"L2": ["7"], "L3": ["5", "00123"]}, zip="10001")
    with pytest.raises(SettingsError, match="zip in contacts would change"):
        append({"L2": ["7"]}, zip="02134")
    assert held("entity_id") == [123, 9007199254740993]


def test_a_uuid_is_added_once_however_it_is_written(create, append, held):
    create("uuid")
    uuid = "0F8FAD5B-D9CB-469F-A165-70867728950E"
    assert [append({"L1": [uuid]}), append({"L1": [uuid]})] == [(1, 0), (0, 0)]
    assert held("upper(entity_id::text)") == [uuid]


@pytest.mark.parametrize("database", ["postgresql"], indirect=True)
def test_postgresql_takes_an_enum_and_cuts_no_text_short(create, append, held):
    types = "create type kind as enum ('call'); create domain code as varchar(3)"
    create("code", ", intervention kind", before=types)
    assert append({"L1": ["abc"]}, intervention="call") == (1, 0)
    with pytest.raises(SettingsError, match="too long"):
        append({"L2": ["abcd"]}, intervention="call")
    with pytest.raises(SettingsError, match="invalid input value for enum kind"):
        append({"L2": ["abc"]}, intervention="visit")
    assert held("entity_id || intervention") == ["abccall"]


@pytest.mark.parametrize("database", ["postgresql"], indirect=True)
def test_postgresql_guesses_no_order_of_day_and_month(create, append, held):
    create(more=", born date")
    with pytest.raises(SettingsError, match="day and month could be swapped"):
        append({"L1": ["1"]}, born="10/11/1980")
    append({"L1": ["1"]}, born="1980-11-10")
    assert held("born") == [date(1980, 11, 10)]


def test_postgresql_in_another_encoding_keeps_its_accents(tmp_path, opened, postgresql):
    execute(postgresql, "create database latin encoding 'LATIN1' template template0")
    url = postgresql.removesuffix("postgres") + "latin"

    def append(name):
        rows = pd.DataFrame({"entity_id": [name], "list_id": name[0], "study": "s"})
        rows.to_parquet(file := tmp_path / "rows.parquet")
        names = {"study_column": "study", "list_column": "list_id"}
        appending.append_lists(Workspace.here(tmp_path, url), "contacts", file, **names)

    append("José")
    with pytest.raises(SettingsError, match="a character that the encoding LATIN1 lacks"):
        append("Michał")
    source = opened(None, "select entity_id, length(entity_id) as größe from contacts", url)
    assert cells(source, "(entity_id, größe)") == [("José", 4)]


def test_a_table_is_read_through_views_too():
    views = {"active": "select * from due", "due": "from crm.Contacts", "other": "from calls"}
    tables = [Entry((name,), True, definition) for name, definition in views.items()]
    assert is_read("contacts", ["select id from active"], tables)
    assert not is_read("calls", ["select id from active"], tables)
    assert not is_read("contact", ["active"], tables)
