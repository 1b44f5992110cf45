"""The workspace's TOML files, laid over the product's defaults. config.py checks them, with pydantic."""

import tomllib
from dataclasses import fields
from datetime import date
from pathlib import Path
from typing import Any, NamedTuple

from clawock_assets.domain.core.errors import InputError
from clawock_assets.domain.market.markets import Market
from clawock_assets.store.template import template_root


class CalendarChoice(NamedTuple):
    calendar: str
    extra_closures: tuple[date, ...]


def read_settings(folder: Path, file: str) -> dict[str, Any]:
    return _overlay(_read(template_root() / "config" / file), _read(folder / file))


def calendar_choices(folder: Path) -> dict[str, CalendarChoice] | None:
    """Each market's calendar. None unless they are written so plainly that the full check could not differ."""
    known, choices = {field.name for field in fields(Market)}, {}
    for name, market in read_settings(folder, "markets.toml").items():
        match {"extra_closures": [], **market} if isinstance(market, dict) and market.keys() <= known else None:
            case {"calendar": str(code), "extra_closures": list(days)} if all(type(day) is date for day in days):
                choices[name] = CalendarChoice(code, tuple(days))
            case _:
                return None
    return choices


def settings_bytes(folder: Path) -> tuple[tuple[str, bytes], ...]:
    """Differs after any edit, however soon it follows the last."""
    return tuple((path.name, path.read_bytes()) for path in sorted(folder.glob("*.toml")) if path.is_file())


def _read(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig")) if path.exists() else {}
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise InputError(f"{path} is not valid TOML in UTF-8: {error}. Correct that line.") from None
    except RecursionError:
        raise InputError(f"{path} is nested too deeply to be read. Remove the extra brackets.") from None


def _overlay(defaults: dict[str, Any], given: dict[str, Any]) -> dict[str, Any]:
    merged = dict(defaults)
    for key, value in given.items():
        both_tables = isinstance(value, dict) and isinstance(defaults.get(key), dict)
        merged[key] = _overlay(defaults[key], value) if both_tables else value
    return merged
