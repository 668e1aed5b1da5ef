"""Draftline's own folders: the only places that the server writes to."""

from pathlib import Path

import platformdirs

APP = "draftline"


def config_folder() -> Path:
    return platformdirs.user_config_path(APP, appauthor=False)


def state_folder() -> Path:
    return _private(platformdirs.user_state_path(APP, appauthor=False))


def cache_folder() -> Path:
    return _private(platformdirs.user_cache_path(APP, appauthor=False))


def _private(folder: Path) -> Path:
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder
