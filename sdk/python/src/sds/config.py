"""Which server a client talks to, and as whom."""

import json
import os
import sys
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from .errors import InvalidError, UnauthenticatedError

DEFAULT_ENDPOINT = "http://127.0.0.1:8420"


@dataclass(frozen=True, kw_only=True)
class Config:
    """The settings of a Client. Printing them leaves the secret out."""

    key_id: str
    secret: str = field(repr=False)
    endpoint: str = DEFAULT_ENDPOINT
    ca_file: str | None = None
    """A PEM file of certificate authorities to trust in place of the system's."""
    timeout: float = 30
    """The seconds that a call may take with its retries."""
    max_attempts: int = 8
    """How often a call is tried. Throttled attempts do not count, but 1 turns all retries off."""

    @classmethod
    def load(cls, profile: str | None = None) -> Self:
        """Reads the SDS_ variables of the environment, and takes what they leave open from a profile."""
        env = os.environ.get
        if bool(env("SDS_KEY_ID")) != bool(env("SDS_SECRET")):
            raise InvalidError("set both SDS_KEY_ID and SDS_SECRET, or neither")
        profile = profile or env("SDS_PROFILE")
        saved = _read_profile(profile or "default") if profile or not env("SDS_KEY_ID") else {}
        return cls(
            endpoint=env("SDS_ENDPOINT") or saved.get("endpoint") or DEFAULT_ENDPOINT,
            key_id=env("SDS_KEY_ID") or saved.get("key_id", ""),
            secret=env("SDS_SECRET") or saved.get("secret", ""),
            ca_file=env("SDS_CA_FILE") or saved.get("ca_file"),
        )


def _config_folder() -> Path:
    if sys.platform == "win32":
        return Path(os.environ["APPDATA"])
    if sys.platform == "darwin":
        return Path.home() / "Library" / "Application Support"
    return Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config")


def _read_profile(name: str) -> dict[str, str]:
    path = Path(os.environ.get("SDS_PROFILE_FILE") or _config_folder() / "sds" / "profiles.json")
    try:
        return dict(json.loads(path.read_bytes())[name])
    except (FileNotFoundError, KeyError):
        raise UnauthenticatedError(
            f"no key: there is no profile {name!r} in {path}; set SDS_KEY_ID and SDS_SECRET"
        ) from None
    except (OSError, ValueError, TypeError) as e:
        raise InvalidError(f"cannot read the profiles in {path}: {e}") from None
