"""What a reply cost. The price list is large, so it loads in a thread, and only where it can apply."""

import asyncio
import sys
import threading
from importlib import import_module
from urllib.parse import urlsplit

from draftline.models.providers import Provider
from draftline.models.wire import Reader

PRICE_LIST = "genai_prices.data"
LOADING = threading.Lock()  # two threads that import one package from different ends can deadlock


def is_listed(provider: Provider) -> bool:
    """Whether the list may know this endpoint."""
    return bool(provider.price_list) or (not provider.name and urlsplit(provider.base_url).scheme == "https")


def load_prices(provider: Provider) -> None:
    """Start loading, so that the list is there by the time that the reply is."""
    if is_listed(provider) and PRICE_LIST not in sys.modules:
        asyncio.get_running_loop().run_in_executor(None, _load)


def _load() -> None:
    with LOADING:
        import_module(PRICE_LIST)


async def cost(provider: Provider, model: str, reply: Reader) -> float | None:
    """US dollars, or None when unknown."""
    if reply.cost is not None:
        return reply.cost
    if provider.name and not provider.hosted:
        return 0.0
    if not reply.input or not is_listed(provider):
        return None
    return await asyncio.to_thread(_look_up, provider, model, reply)


def _look_up(provider: Provider, model: str, reply: Reader) -> float | None:
    _load()
    from genai_prices import Usage, calc_price

    try:
        usage = Usage(
            input_tokens=reply.input,
            cache_read_tokens=reply.cached,
            cache_write_tokens=reply.cache_written,
            output_tokens=reply.output,
        )
        if provider.price_list:
            return float(calc_price(usage, model, provider_id=provider.price_list).total_price)
        return float(calc_price(usage, model, provider_api_url=provider.base_url).total_price)
    except (LookupError, ValueError):
        return None
