"""The child that runs llama.cpp's server on a free loopback port."""

import threading
from collections.abc import Callable

import httpx2
import xllamacpp  # type: ignore[import-untyped]

from draftline.errors import DraftlineError
from draftline.models.local.child import Json, log_file, run_job


def serve(job: Json, report: Callable[..., None]) -> None:
    params = xllamacpp.CommonParams()
    params.model.path = job["path"]
    params.n_ctx = job["window"]
    params.hostnames = ["127.0.0.1"]
    params.port = 0
    params.api_keys = [job["key"]]  # without one, any web page could use the model
    params.ui = False
    params.endpoint_slots = False
    params.warmup = False
    params.n_batch = 512  # a stop is noticed between batches
    params.cache_ram_mib = 1024
    if job["speculate"]:
        # A rewrite mostly copies its input, so runs of the input are good guesses at what comes next.
        params.speculative.types = [xllamacpp.common_speculative_type.COMMON_SPECULATIVE_TYPE_NGRAM_SIMPLE]
        params.speculative.ngram_simple.size_n = 4
        params.speculative.ngram_simple.size_m = 8
    try:
        server = xllamacpp.Server(params)
    except RuntimeError:
        raise DraftlineError(
            f"llama.cpp cannot load {job['path']}: see {log_file('serve')}. If the file is damaged, "
            "delete it; if memory is short, lower context_window or choose another model."
        ) from None
    address = server.listening_address
    with httpx2.Client(trust_env=False, verify=False, timeout=None) as client:
        models = client.get(f"{address}/v1/models", headers={"Authorization": f"Bearer {job['key']}"})
    loaded = models.json()["data"][0]["meta"]
    report(address=address, window=min(job["window"], loaded["n_ctx_train"]), parameters=loaded["n_params"])
    threading.Event().wait()


if __name__ == "__main__":
    run_job(serve)
