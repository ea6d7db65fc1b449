"""Reads the values of a TOML table, and reports each mistake with its file, its key and the cause."""

import keyword
import math
import re
from collections.abc import Collection, Iterable
from typing import Any

from ebbscope.models.core.wording import one_line
from ebbscope.models.profiles.errors import ProfileError, ProfileValueError, is_finite_number, suggestion
from ebbscope.models.profiles.profile import FORMS, Column, Sql
from ebbscope.models.profiles.sql import expanded

_NAME = re.compile(r"[A-Za-z][A-Za-z0-9_]{0,59}")
_TAKEN = (
    *("id", "kind", "text", "strength", "status", "created", "seen", "tags", "pruned", "next"),
    *("now", "day", "hour", "null", "true", "false"),
)


class TomlTable:
    """One table of a profile's file, with methods that read and check its values."""

    def __init__(self, source: str, path: str, found: object) -> None:
        if not isinstance(found, dict):
            raise ProfileError(source, path, f"This must be a table, such as [{path}] with keys below it.")
        self.source = source
        self.path = path
        self.found: dict[str, Any] = found

    def key(self, name: str) -> str:
        return ".".join(filter(None, (self.path, name)))

    def error(self, name: str, cause: str) -> ProfileError:
        return ProfileError(self.source, self.key(name), cause)

    def only(self, *names: str) -> "TomlTable":
        for name in self.found:
            if name not in names:
                raise self.error(name, f"There is no such key.{suggestion(name, names)}")
        return self

    def max_keys(self, count: int) -> "TomlTable":
        if len(self.found) > count:
            raise self.error("", f"It has more than {count} keys.")
        return self

    def required(self, name: str) -> Any:
        if name not in self.found:
            raise self.error(name, "This key is required.")
        return self.found[name]

    def text(self, name: str, default: str | None = "") -> str:
        """With a default of None, the key is required."""
        value = self.required(name) if default is None else self.found.get(name, default)
        if not isinstance(value, str):
            raise self.error(name, "This must be text in quotes.")
        if default is None and not value.strip():
            raise self.error(name, "This must not be empty.")
        return value

    def sentence(self, name: str, default: str = "") -> str:
        return one_line(self.text(name), 1000) or default

    def texts(self, name: str) -> tuple[str, ...]:
        value = self.found.get(name, [])
        values = [value] if isinstance(value, str) else value
        if not isinstance(values, list) or not all(isinstance(entry, str) for entry in values):
            raise self.error(name, "This must be text in quotes, or a list of such texts.")
        return tuple(values)

    def choice(self, name: str, choices: Iterable[str], default: str | None) -> str:
        word, choices = self.text(name, default), list(choices)
        if word not in choices:
            raise self.error(name, f"“{word}” is not possible here.{suggestion(word, choices)}")
        return word

    def flag(self, name: str) -> bool:
        value = self.found.get(name, False)
        if not isinstance(value, bool):
            raise self.error(name, "This must be true or false, without quotes.")
        return value

    def number(self, name: str, default: float | None = math.nan) -> float:
        if default is not None and name not in self.found:
            return default
        if not is_finite_number(self.required(name)):
            raise self.error(name, "This must be a finite number, without quotes.")
        return float(self.found[name])

    def table(self, name: str) -> "TomlTable":
        return TomlTable(self.source, self.key(name), self.found.get(name, {}))

    def tables(self, name: str) -> list["TomlTable"]:
        found = self.found.get(name, [])
        if not isinstance(found, list):
            return [self.table(name)]
        return [TomlTable(self.source, f"{self.key(name)}[{place}]", table) for place, table in enumerate(found, 1)]


def check_name(keys: TomlTable, name: str, known: Collection[str]) -> None:
    if not _NAME.fullmatch(name):
        raise keys.error(name, "A name must start with a letter, and have only letters, digits and _.")
    if name in _TAKEN or name in known or keyword.iskeyword(name):
        raise keys.error(name, f"The name “{name}” is taken. Choose another.")


def title_of(name: str) -> str:
    return name[0].upper() + name[1:].replace("_", " ")


def read_sql(keys: TomlTable, name: str, parameters: Collection[str] = ()) -> Sql:
    value = keys.required(name)
    if isinstance(value, dict):
        return read_sql(keys.table(name).only("sql"), "sql", parameters)._replace(key=keys.key(name))
    texts = (repr(value),) if isinstance(value, int | float) else keys.texts(name)
    try:
        return Sql(keys.key(name), tuple(f"({expanded(text, parameters)})" for text in texts or ("",)))
    except ProfileValueError as error:
        raise keys.error(name, str(error)) from None


def optional_sql(keys: TomlTable, name: str) -> Sql | None:
    return read_sql(keys, name) if name in keys.found else None


def read_column(keys: TomlTable, name: str, forms: Collection[str] = FORMS) -> Column:
    """The first of `forms` is the default."""
    usual = next(iter(forms))
    if not isinstance(keys.required(name), dict):
        return Column(name, title_of(name), read_sql(keys, name), usual)
    spec = keys.table(name).only("sql", "as", "split", "title", "in_table", "in_sidebar")
    form = spec.choice("as", forms, "list" if "split" in spec.found and "list" in forms else usual)
    if "split" in spec.found and form != "list":
        raise spec.error("split", "Only a list can be split.")
    sql = read_sql(spec, "sql")._replace(key=spec.path)
    in_sidebar = spec.flag("in_sidebar") if "in_sidebar" in spec.found else None
    if in_sidebar and form != "word":
        raise spec.error("in_sidebar", "Only a word can be a group in the sidebar.")
    title = spec.sentence("title", title_of(name))
    return Column(name, title, sql, form, spec.text("split"), spec.flag("in_table"), in_sidebar)
