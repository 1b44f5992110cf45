"""config/providers.toml."""

import re
from collections.abc import Mapping
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field, field_validator

_CONTACT = re.compile(r"(?=.*\S+@\S+\.\S+)\S+( +\S+)+")
_STRICT = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)


class ProviderConfig(BaseModel):
    model_config = _STRICT

    history_days: int = Field(ge=1, le=36_600)
    requests_per_second: float = Field(ge=0.01)
    timeout_seconds: float = Field(gt=0, le=600)
    pause_minutes: float = Field(ge=0, le=1440)


class YahooConfig(ProviderConfig):
    enabled: bool
    overlap_sessions: int = Field(ge=1)
    symbols: Mapping[str, Annotated[str, Field(pattern=r"^[A-Za-z0-9^][A-Za-z0-9.=&\-]{0,24}$")]]


class EdgarConfig(ProviderConfig):
    contact: str = Field(max_length=200)
    requests_per_second: float = Field(ge=0.01, le=5)
    pause_minutes: float = Field(ge=10, le=1440)
    ciks: Mapping[str, Annotated[int, Field(gt=0, lt=10**10)]]

    @field_validator("contact")
    @classmethod
    def _fits_a_header(cls, contact: str) -> str:
        contact = contact.strip()
        if contact and not (contact.isascii() and contact.isprintable() and _CONTACT.fullmatch(contact)):
            raise ValueError('the SEC wants a name and an e-mail address in ASCII, like "Your Name you@example.com"')
        return contact


class ProvidersConfig(BaseModel):
    model_config = _STRICT

    yahoo: YahooConfig
    edgar: EdgarConfig
