"""The client for OpenAI-wire servers. It has no default address or model."""

from clawock_assets.llm.chat import KEY_VARIABLE, MODEL_VARIABLE, URL_VARIABLE, ModelServer, json_schema_format
from clawock_assets.llm.completions import Completion, TokenChoice, Usage
from clawock_assets.llm.failures import Failure, ModelError
from clawock_assets.llm.wire import Limits

__all__ = [
    "KEY_VARIABLE",
    "MODEL_VARIABLE",
    "URL_VARIABLE",
    "Completion",
    "Failure",
    "Limits",
    "ModelError",
    "ModelServer",
    "TokenChoice",
    "Usage",
    "json_schema_format",
]
