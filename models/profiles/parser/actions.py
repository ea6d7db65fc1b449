"""Reads a profile's [actions]."""

from dataclasses import replace

from ebbscope.models.formats.common.edit_action import EDIT, TEXT
from ebbscope.models.formats.common.interface import ACTIONS, Action, Option
from ebbscope.models.profiles.calculation import Symbol
from ebbscope.models.profiles.profile import NOW_PARAMETERS, ActionSpec, Dependents
from ebbscope.models.profiles.sql import parameters_in

from .terms import TermParser, constant
from .toml_table import TomlTable, check_name, optional_sql, read_sql, title_of

PIN_ACTIONS = ("pin", "unpin")
_WITHOUT_DUE = (*PIN_ACTIONS, EDIT)
_MAX_OPTIONS = 10
_DEFAULT_DUE = "strength < below and days_since({}) > older_than"
_DEFAULT_OPTIONS = {
    "below": {"value": 0.05, "max": 1000, "title": "Strength below"},
    "older_than": {"value": 90, "max": 36_500, "title": "Minimum age in days"},
}
_COMMON_KEYS = ("set", "summary", "warning", "only_if", "otherwise", "optional")
_PRUNE_KEYS = ("delete", "also_delete", "keep_copy")
_DUE_KEYS = ("due", "options", "covers", "host_does_it")


def _options(
    keys: TomlTable, terms: TermParser, usual: dict[str, dict[str, object]]
) -> dict[str, tuple[Option, Symbol]]:
    """An action's options, by their names in formulas."""
    options = {}
    for name in usual | keys.max_keys(_MAX_OPTIONS).found:
        check_name(keys, name, () if name in usual else terms.symbols)
        given = keys.found.get(name, {})
        given = given if isinstance(given, dict) else {"value": keys.number(name)}
        spec = TomlTable(keys.source, keys.key(name), usual.get(name, {}) | given).only("value", "max", "title")
        value, title = spec.number("value", None), spec.sentence("title", title_of(name))
        maximum = spec.number("max", max(100 * value, 1.0))
        if not 0 <= value <= maximum:
            raise spec.error("value", f"This must be between 0 and {maximum:g}.")
        symbol = terms.add(spec.path, name, title, constant(value))
        options[name] = Option(name.replace("_", "-"), title, value, maximum), symbol
    return options


def _dependents(keys: TomlTable) -> Dependents:
    keys.only("table", "columns", "refers_to", "optional").required("columns")
    if not keys.texts("columns"):
        raise keys.error("columns", "This must not be empty.")
    table, columns = keys.text("table", None), keys.texts("columns")
    return Dependents(keys.path, table, columns, keys.text("refers_to"), keys.flag("optional"))


def _action_spec(keys: TomlTable, name: str, terms: TermParser) -> ActionSpec:
    keys.only(*_COMMON_KEYS, *(() if name in _WITHOUT_DUE else _DUE_KEYS), *(_PRUNE_KEYS if name == "prune" else ()))
    assigned, deletes = keys.table("set"), keys.flag("delete")
    if bool(assigned.found) == deletes:
        raise keys.error("", "Give it either `set` or `delete = true`." if name == "prune" else "Give it `set`.")
    if "also_delete" in keys.found and not deletes:
        raise keys.error("also_delete", "This goes only with `delete = true`.")
    has_default_due = (
        name == "prune" and "due" not in keys.found and "strength" in terms.symbols and bool(terms.first_time)
    )
    usual, default_due = _DEFAULT_OPTIONS if has_default_due else {}, _DEFAULT_DUE.format(terms.first_time)
    below = keys.table("options").found.get("below", {})
    needs_threshold = has_default_due and terms.is_estimate and isinstance(below, dict) and "value" not in below
    if needs_threshold:
        usual, default_due = usual | {"below": usual["below"] | {"value": 0}}, f"below > 0 and {default_due}"
    options = _options(keys.table("options"), terms, usual)
    own = {name: symbol for name, (_, symbol) in options.items()}
    numbers = {name: symbol.key for name, symbol in (terms.symbols | own).items() if symbol.kind in ("number", "truth")}
    typed = ("text", "lines") if name == EDIT else ()
    assignments = {column: read_sql(assigned, column, [*NOW_PARAMETERS, *numbers, *typed]) for column in assigned.found}
    used = {name for sql in assignments.values() for text in sql.choices for name in parameters_in(text)}
    if typed and used.isdisjoint(typed):
        raise keys.error("set", "This must write the new text, which is :text or :lines.")
    due = keys.text("due", default_due if has_default_due else "true" if name == "decay" else "")
    if due:
        terms.add(keys.key("due"), "due", f"Due to {name}", terms.formula(keys.key("due"), due, own))
    elif "host_does_it" in keys.found:
        raise keys.error("host_does_it", "This needs `due`, to say which items the agent does it to.")
    covers = "items that are old and weak" if has_default_due else "the whole store" if due == "true" else "what is due"
    changed = ", ".join(assignments)
    action = Action(
        name,
        keys.sentence(
            "summary",
            "Delete the row." if deletes else f"{name.capitalize()} by setting {changed}.",
        ),
        unchosen=keys.sentence("covers", covers) if due else "",
        when_agent_does_it=keys.sentence("host_does_it"),
        options=tuple(replace(option, only_when_due=name not in used) for name, (option, _) in options.items()),
    )
    return ActionSpec(
        action=replace(action, options=(TEXT,), on_one_item=True) if typed else action,
        assignments=assignments,
        dependents=tuple(map(_dependents, keys.tables("also_delete"))),
        due=keys.key("due") if due else "",
        options={option.name: symbol.key for option, symbol in options.values()},
        parameters={name: key for name, key in numbers.items() if name in used and name not in typed},
        only_if=optional_sql(keys, "only_if"),
        otherwise=keys.sentence("otherwise", "It does not meet the profile's condition."),
        warning=keys.sentence("warning"),
        is_optional=keys.flag("optional"),
        keeps_copy=deletes or keys.flag("keep_copy"),
        has_default_due=has_default_due,
        needs_threshold=needs_threshold,
    )


def read_actions(keys: TomlTable, terms: TermParser) -> dict[str, ActionSpec]:
    names = [name for name in (*ACTIONS, *_WITHOUT_DUE) if name in keys.only(*ACTIONS, *_WITHOUT_DUE).found]
    return {name: _action_spec(keys.table(name), name, terms) for name in names}
