"""config/committee.toml."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field


class CommitteePolicy(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    url: str
    model: str
    key_variable: str
    tickers: tuple[str, ...]
    max_tickers: int = Field(ge=1, le=500)
    max_sessions_behind: int = Field(ge=0, le=3)
    max_events: int = Field(ge=1, le=50)
    horizon_sessions: int = Field(ge=1, le=252)
    max_tokens: int = Field(ge=32, le=100_000)
    temperature: Annotated[float, Field(ge=0, le=2)] | Literal["server"]
    send_schema: bool
    timeout_seconds: float = Field(gt=0, le=3600)
    retries: int = Field(ge=0, le=10)

    @property
    def names_a_model(self) -> bool:
        return bool(self.url and self.model)
