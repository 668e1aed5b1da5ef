"""The child that downloads weights. As a process it stops at once, and its memory goes with it."""

import os
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any

import httpx2
from filelock import FileLock
from huggingface_hub import get_hf_file_metadata, hf_hub_download, hf_hub_url, list_repo_files
from huggingface_hub.errors import HfHubHTTPError
from tqdm import tqdm  # type: ignore[import-untyped]

from draftline.errors import DraftlineError
from draftline.models.local.catalog import SAFETENSORS, Weights
from draftline.models.local.child import Json, run_job

Report = Callable[..., None]
QUANTISATIONS = ("q4_k_m", "q4", "q5", "q8", "")  # by preference


def fetch(job: Json, report: Report) -> None:
    weights = Weights(**job)
    try:
        weights.path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(weights.path.with_suffix(".lock")):  # another editor may be fetching it too
            if not weights.path.exists():
                _download(weights, report)
    except (HfHubHTTPError, httpx2.HTTPError, OSError, ValueError) as error:
        if isinstance(error, HfHubHTTPError) and error.response.status_code in (401, 403, 404):
            report(refused=f"HTTP {error.response.status_code}")
            return
        raise DraftlineError(
            f"Cannot download {weights.repo}: {str(error).partition(chr(10))[0].rstrip('.')}. Check the "
            "network and the free disk space, or set DRAFTLINE_MODEL to local/PATH.gguf or to a provider."
        ) from None
    report(done=True)


def _download(weights: Weights, report: Report) -> None:
    """Work in a folder beside the final file, which appears whole or not at all."""
    name = weights.file or _choose_file(weights.repo)
    size = get_hf_file_metadata(hf_hub_url(weights.repo, name), timeout=20).size or 0
    work = weights.path.with_suffix(".partial")
    for stale in work.rglob("*.incomplete"):
        stale.unlink()
    needed = size * (1.6 if name == SAFETENSORS else 1) - (size if (work / name).exists() else 0)
    if shutil.disk_usage(work.parent).free < needed:
        raise DraftlineError(f"{weights.repo} needs {needed / 1e9:.1f} GB in {work.parent}. Free some space.")

    class Progress(tqdm):  # type: ignore[misc]
        def __init__(self, *args: Any, **options: Any) -> None:
            super().__init__(total=size, initial=options.get("initial", 0), mininterval=0.5, disable=False)

        def display(self, *args: Any, **options: Any) -> None:
            report(doing="Downloading", fraction=min(self.n / size, 1) if size else None)

    if name == SAFETENSORS:
        from draftline.models.local.convert import DESCRIPTIONS, check_convertible, convert

        for description in DESCRIPTIONS:
            hf_hub_download(weights.repo, description, local_dir=work)
        check_convertible(work, weights.repo)
    result = Path(hf_hub_download(weights.repo, name, local_dir=work, tqdm_class=Progress))
    if name == SAFETENSORS:
        result = work / "converted.gguf"
        for fraction in convert(work, result, weights.repo):
            report(doing="Converting", fraction=fraction)
    with result.open("r+b") as file:
        os.fsync(file)
    result.replace(weights.path)
    shutil.rmtree(work)


def _choose_file(repo: str) -> str:
    names = list_repo_files(repo)
    whole = [
        name for name in names if name.endswith(".gguf") and "-of-0" not in name and "mmproj" not in name
    ]
    for quantisation in QUANTISATIONS:
        for name in whole:
            if quantisation in name.lower():
                return name
    if SAFETENSORS in names:
        return SAFETENSORS
    raise DraftlineError(f"{repo} has no single-file GGUF model. Choose a repository that has one.")


if __name__ == "__main__":
    run_job(fetch)
