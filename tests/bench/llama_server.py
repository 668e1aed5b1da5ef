"""llama.cpp's server, as Draftline embeds it, with a template that shows tools: GGUF PORT THREADS."""

import sys
import threading
from pathlib import Path

import xllamacpp

TEMPLATE = Path(__file__).with_name("tools.jinja")

if __name__ == "__main__":
    gguf, port, threads = sys.argv[1:]
    params = xllamacpp.CommonParams()
    params.model.path = gguf
    params.chat_template = TEMPLATE.read_text()
    params.hostnames = ["127.0.0.1"]
    params.port = int(port)
    params.cpuparams.n_threads = params.cpuparams_batch.n_threads = int(threads)
    # Fixed, since kept replies must come from the same arithmetic. On a CPU it is no slower.
    params.flash_attn_type = xllamacpp.llama_flash_attn_type.LLAMA_FLASH_ATTN_TYPE_DISABLED
    params.n_ctx = 8192
    params.n_parallel = 1
    params.cache_ram_mib = 2048
    # Guessing runs of the input only saves time: greedy decoding checks every guessed token.
    params.speculative.types = [xllamacpp.common_speculative_type.COMMON_SPECULATIVE_TYPE_NGRAM_SIMPLE]
    params.speculative.ngram_simple.size_n = 4
    params.speculative.ngram_simple.size_m = 7
    server = xllamacpp.Server(params)
    threading.Event().wait()
