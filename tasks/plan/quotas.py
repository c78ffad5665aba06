"""Reads a campaign's quotas, from the study or from a source, as one most and least a group."""

import math
from collections.abc import Callable, Mapping, Sequence
from difflib import get_close_matches
from unicodedata import normalize

import numpy as np

from risklist import limits
from risklist.errors import SettingsError
from risklist.models.campaigns.offers import Limits
from risklist.models.campaigns.pool import limits_of
from risklist.models.campaigns.tailored_list import QuotaGroup
from risklist.models.evaluation.audits import MISSING
from risklist.settings.campaigns import Campaign, Quotas
from risklist.settings.study import Settings
from risklist.tasks.db import Workspace, aliased, connect, fetch_all
from risklist.tasks.sources.source import open_source
from risklist.tasks.sources.study_sources import find_quotas


def read_quotas(workspace: Workspace, study: Settings, quotas: Quotas) -> Quotas:
    """The same quotas, with a source's rows in place of the source."""
    if not quotas.source:
        return quotas
    location = find_quotas(study, quotas.source)
    sides = {side: name for side in ("most", "least") if (name := location.find(side))}
    source = open_source(workspace, location, kinds=dict.fromkeys(sides.values(), "number"))
    if not 0 < source.row_count <= limits.QUOTA_GROUPS:
        raise SettingsError(
            f"{source.title} has {source.row_count:,} rows; expected one a group, and at most "
            f"{limits.QUOTA_GROUPS:,}."
        )
    cells = {side: source.columns[name].reading for side, name in sides.items()}
    cells["name"] = source.as_group("group", "The group")
    with connect(source.workspace) as con:
        rows = fetch_all(con, f"select {aliased(cells)} from {source.relation}")
    tables: dict[str, dict[str, int]] = {side: {} for side in sides}
    seen: set[str] = set()
    for row in rows:
        if (name := row["name"] or MISSING) in seen:
            raise SettingsError(f"{source.title} has two rows for {name!r}. Keep one a group.")
        seen.add(name)
        for side in (side for side in sides if row[side] is not None):
            if not (row[side] >= 0 and row[side].is_integer()):
                raise SettingsError(
                    f"In {source.title}, the {side} for {name!r} is '{row[side]:g}'; expected a "
                    "whole number of 0 or more, or a blank for no quota."
                )
            tables[side][name] = int(row[side])
    return quotas.model_copy(update=tables | {"source": None})


def group_limits(
    campaign: Campaign, quotas: Quotas, groups: Sequence[QuotaGroup], warn: Callable[[str], None]
) -> Limits:
    subject, names = f"The quotas of {campaign.name}", [group.group_name for group in groups]
    if len(groups) > limits.QUOTA_GROUPS:
        raise SettingsError(
            f"{subject} are by {quotas.by}, which has {len(groups):,} groups; the limit is "
            f"{limits.QUOTA_GROUPS:,}."
        )
    most, least = np.full(len(groups), math.inf), np.zeros(len(groups))
    for side, given, found in (("most", quotas.most, most), ("least", quotas.least, least)):
        if isinstance(given, int):
            # No one owes contacts to a group that the campaign is not for, or to no group.
            is_owed = [g.is_eligible and g.group_name != MISSING for g in groups]
            found[np.array(is_owed, bool) | (side == "most")] = given
        elif given:
            table = {normalize("NFC", name).strip(): number for name, number in given.items()}
            _check_names(subject, quotas.by, table, names, warn, is_owed=side == "least")
            found[:] = [table.get(name, usual) for name, usual in zip(names, found, strict=True)]
    for group, high, low in zip(groups, most, least, strict=True):
        name = group.group_name
        if low > high:
            raise SettingsError(
                f"{subject} cannot be met: the least for {name!r} is {low:,.0f}, and its most is "
                f"{high:,.0f}."
            )
        if math.isinf(high) and group.eligible and not campaign.is_bounded:
            raise SettingsError(
                f"{subject} give {name!r} no most, and nothing else bounds the campaign. Give it "
                "one, or set a budget."
            )
    return limits_of(campaign, most=most, least=least)


def _check_names(
    subject: str,
    by: str,
    table: Mapping[str, int],
    names: Sequence[str],
    warn: Callable[[str], None],
    *,
    is_owed: bool,
) -> None:
    """A group may be empty for a month. A misspelt one would leave the real one with no quota."""
    unnamed = {name.casefold(): name for name in names if name not in table}
    for name in (name for name in table if name not in names):
        absent = f"{subject} name {name!r}, but no one who was scored has that {by}."
        if close := get_close_matches(name.casefold(), unnamed, n=1, cutoff=0.75):
            raise SettingsError(f"{absent} Did you mean {unnamed[close[0]]!r}?")
        if is_owed and table[name]:
            raise SettingsError(f"{absent} Its least of {table[name]:,} cannot be met.")
        warn(absent)
