"""A workspace together with the clock that it is used under."""

from dataclasses import dataclass
from datetime import date
from functools import cached_property
from pathlib import Path

from clawock_assets.domain.core.time import Clock, system_clock
from clawock_assets.domain.market.sessions import Calendar
from clawock_assets.store.config import Config, load_config
from clawock_assets.store.reader import AsOfReader
from clawock_assets.store.session_cache import load_calendar, save_calendar
from clawock_assets.store.workspace import Workspace

WORKSPACE_VARIABLE = "CLAWOCK_WORKSPACE"
PIN_VARIABLE = "CLAWOCK_PIN"


@dataclass(frozen=True)
class Desk:
    workspace: Workspace
    clock: Clock

    @classmethod
    def open(cls, root: Path, clock: Clock = system_clock) -> "Desk":
        return cls(Workspace.open(root), clock)

    @classmethod
    def create(cls, root: Path, clock: Clock = system_clock) -> "Desk":
        desk = cls(Workspace.create(root), clock)
        _ = desk.calendars  # Stored now, so that no tool ever has to build them.
        return desk

    def reopened(self) -> "Desk":
        """For a process that lives long enough for the configuration to change."""
        return Desk(self.workspace, self.clock)

    @cached_property
    def config(self) -> Config:
        return load_config(self.workspace.config_folder)

    @cached_property
    def calendars(self) -> dict[str, Calendar]:
        markets = self.config.markets.items()
        return {name: self._calendar(market.calendar).without(market.extra_closures) for name, market in markets}

    @cached_property
    def reader(self) -> AsOfReader:
        return AsOfReader(self.workspace.tables, self.config.markets, self.calendars)

    @property
    def synthetic(self) -> bool:
        demo = self.workspace.demo()
        return demo is not None and demo.synthetic

    def today(self) -> date:
        return self.clock().date()

    def _calendar(self, name: str) -> Calendar:
        calendar = load_calendar(self.workspace, name)
        if calendar is None:
            from clawock_assets.sources.calendars import build_calendar  # It imports pandas.

            calendar = build_calendar(name)
            save_calendar(self.workspace, calendar)
        return calendar
