"""Where ninefold keeps its own files, and the defaults that the user can set."""

import os
from pathlib import Path
from typing import Annotated, Literal

import msgspec
import platformdirs

from ninefold.errors import NinefoldError

Tokens = Annotated[int, msgspec.Meta(gt=0)]


class Config(msgspec.Struct, forbid_unknown_fields=True):
    summariser: Literal["offline", "api", "claude"] = "offline"
    model: str | None = None
    budget: Tokens | None = None
    window: Tokens | None = None
    threshold: Annotated[float, msgspec.Meta(gt=0, le=1)] = 0.95
    theme: Literal["dark", "light"] = "dark"
    exclude: list[str] = []
    keys: dict[str, str] = {}


def data_folder() -> Path:
    return _moved() or platformdirs.user_data_path("ninefold", appauthor=False)


def config_file() -> Path:
    return (_moved() or platformdirs.user_config_path("ninefold", appauthor=False)) / "config.toml"


def load_config() -> Config:
    path = config_file()
    if not path.exists():
        return Config()
    try:
        return msgspec.toml.decode(path.read_text(encoding="utf-8-sig"), type=Config)
    except (ValueError, OSError) as error:
        raise NinefoldError(f"The config {path} cannot be used: {error}.", "Correct it, as UTF-8 TOML.") from None


def _moved() -> Path | None:
    home = os.environ.get("NINEFOLD_HOME")
    return Path(home).expanduser().resolve() if home else None
