"""[contacts]: the statuses of a contact, and a dialler's or a CRM's own words for them."""

import re
from typing import Self

from pydantic import model_validator

from risklist.settings.fields import LabelValues, Section, Text

# Of several for one person and list, the last stands. The view list_members has the same order.
STATUSES = ("not tried", "not reached", "wrong details", "reached", "took part", "refused")


def bare(word: str) -> str:
    """A status without what does not count: letter case, spaces and underscores."""
    return re.sub(r"[\s_\u200b\ufeff]", "", word.casefold())


def key_of(status: str) -> str:
    return status.replace(" ", "_")


class ContactWords(Section):
    status: Text | None = None
    day: Text | None = None
    not_tried: LabelValues = ()
    not_reached: LabelValues = ()
    wrong_details: LabelValues = ()
    reached: LabelValues = ()
    took_part: LabelValues = ()
    refused: LabelValues = ()

    def status_of(self, word: str) -> str | None:
        """The study's own meaning comes first."""
        named = (status for status in STATUSES if bare(status) == bare(word))
        return next(iter(self._mapped(word)), next(named, None))

    def _mapped(self, word: str) -> list[str]:
        return [s for s in STATUSES if bare(word) in map(bare, getattr(self, key_of(s)))]

    @model_validator(mode="after")
    def _one_meaning_a_word(self) -> Self:
        for word in (word for status in STATUSES for word in getattr(self, key_of(status))):
            if len(meanings := self._mapped(word)) > 1:
                keys = " and ".join(map(key_of, meanings))
                raise ValueError(f"{word!r} is under {keys}; keep it under one")
        return self
