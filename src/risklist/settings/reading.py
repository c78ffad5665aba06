"""[read]: how files are read."""

import codecs
import re
from typing import Annotated, Any, Literal, Self

from pydantic import (
    Field,
    field_validator,
    model_validator,
)

from risklist.settings.fields import (
    Label,
    Marks,
    Names,
    Section,
)

Role = Literal["history", "population", "exclude", "outcomes", "contacts"]
# Formats that count from 1970, each with its units in a second.
UNIX_FORMATS = {"%s": 1, "%s%g": 1000}


class ReadOptions(Section):
    delimiter: Annotated[str, Field(min_length=1, max_length=1)] | None = None
    escape: Literal["\\", '"'] | None = None
    decimal: Literal[".", ","] | None = None
    encoding: str | None = None
    skip: Annotated[int, Field(ge=0, le=10_000)] | None = None
    date_format: Names | None = None
    missing: Marks = ()
    strip: Marks = ()
    sheet: Label | None = None

    @field_validator("delimiter", mode="before")
    @classmethod
    def _tab_as_typed(cls, delimiter: Any) -> Any:
        return "\t" if delimiter in ("\\t", "tab") else delimiter

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, encoding: str | None) -> str | None:
        try:
            "a".encode(encoding or "utf-8")
            return encoding and codecs.lookup(encoding).name
        except LookupError:
            raise ValueError(f"{encoding!r} is no encoding; try cp1252 or utf-16") from None

    @field_validator("date_format")
    @classmethod
    def _in_percent_codes(cls, formats: tuple[str, ...] | None) -> tuple[str, ...] | None:
        for written in (written for written in formats or () if written not in UNIX_FORMATS):
            if not re.search("%[Yy]", written):
                raise ValueError(
                    f'{written!r} has no year, %Y or %y; write it as in "%d/%m/%Y", or as "%s" for '
                    "seconds since 1970"
                )
        return formats

    @field_validator("strip")
    @classmethod
    def _keeps_the_value(cls, symbols: tuple[str, ...]) -> tuple[str, ...]:
        if harmful := [symbol for symbol in symbols if re.search(r"[-−()\d]|^$", symbol)]:
            raise ValueError(f"dropping {harmful[0]!r} would change a number's value or sign")
        return symbols

    @property
    def decimal_mark(self) -> str | None:
        """As given, or else the mark that is not stripped as the thousands mark."""
        return self.decimal or ("," if "." in self.strip else "." if "," in self.strip else None)

    @model_validator(mode="after")
    def _keeps_the_decimal_mark(self) -> Self:
        if self.decimal_mark in self.strip:
            raise ValueError(f"{self.decimal_mark!r} cannot be both the decimal mark and stripped")
        return self


class Read(ReadOptions):
    history: ReadOptions | None = None
    population: ReadOptions | None = None
    exclude: ReadOptions | None = None
    outcomes: ReadOptions | None = None
    contacts: ReadOptions | None = None

    def options(self, role: Role) -> ReadOptions:
        return self.overridden_by(getattr(self, role))

    def overridden_by(self, particular: ReadOptions | None) -> ReadOptions:
        shared = self.model_dump(include=set(ReadOptions.model_fields))
        given = particular.model_dump(exclude_unset=True) if particular else {}
        return ReadOptions.model_construct(**shared | given)
