"""The search_web and read_page tools. Each query and URL is approved before it leaves."""

import asyncio
import importlib
import ipaddress
import json
import socket
from contextlib import suppress
from typing import TYPE_CHECKING
from urllib.parse import urljoin, urlsplit

from draftline.errors import DraftlineError
from draftline.shadow.environment import holds_key
from draftline.tools.approval import visible
from draftline.tools.extra.pages import page_text
from draftline.tools.tool import Context, tool
from draftline.user import ALLOW, Question
from draftline.workspace.hints import TRUNCATED

if TYPE_CHECKING:
    import httpx2

BRAVE = "https://api.search.brave.com/res/v1/web/search"
SECONDS = 30
LARGEST_BODY = 3_000_000
REDIRECTS = 5
RESULTS = 8
SNIPPET = 300


@tool(asks=True)
async def search_web(context: Context, query: str) -> str:
    """Search the web. Cite the URLs you use."""
    settings = context.settings
    if not query.strip():
        raise DraftlineError("The query is empty.")
    if settings.searxng_url:
        url = settings.searxng_url.rstrip("/").removesuffix("/search") + "/search"
        parameters, headers = {"q": query, "format": "json"}, {}
        remedy = "Check searxng_url, and that `json` is among search.formats in SearXNG's settings.yml."
    else:
        url, parameters = BRAVE, {"q": query}
        headers = {"X-Subscription-Token": settings.keys["BRAVE_API_KEY"]}
        remedy = "Check BRAVE_API_KEY and its quota."
    host = urlsplit(url).hostname
    await _approve(context, f"Send this web search to {host}? It leaves the draft and the editor.", query)
    response, body = await _get(url, parameters, {"Accept": "application/json", **headers})
    if not response.is_success:
        raise DraftlineError(f"{host} answered HTTP {response.status_code}. {remedy}")
    try:
        answer = json.loads(body)
        results = answer["results"] if settings.searxng_url else answer.get("web", {}).get("results", [])
        rows = [
            f"{_line(r.get('title'))}\n{r['url'][:2000]}\n{_line(r.get('content') or r.get('description'))}"
            for r in results[:RESULTS]
        ]
    except (ValueError, LookupError, TypeError, AttributeError):
        raise DraftlineError(f"{host} did not answer with search results. {remedy}") from None
    return "\n\n".join(rows) or "No results."


@tool(asks=True)
async def read_page(context: Context, url: str, offset: int = 0) -> str:
    """Read a web page as text."""
    title, origin = "Fetch this page? The request leaves the draft and the editor.", None
    for _ in range(REDIRECTS + 1):
        if (target := _origin(url)) != origin:
            await _approve(context, title, url)
            # Only now, since a look-up of the name already tells it to others.
            if address := await _private_address(target[1]):
                await _approve(context, f"This name leads to {address}, on your own network. Fetch it?", url)
        response, body = await _get(url, None, {"Accept": "text/html, text/*;q=0.9, */*;q=0.1"})
        if not response.has_redirect_location:
            break
        title, origin = f"{target[1]} redirects to another site. Fetch this page?", target
        url = urljoin(url, response.headers["location"])
    else:
        raise DraftlineError(f"The page redirects more than {REDIRECTS} times.")
    if not response.is_success:
        raise DraftlineError(f"{url} answered HTTP {response.status_code}.")
    kind = response.headers.get("content-type", "text/plain").partition(";")[0].strip().lower()
    if not (kind.startswith("text/") or kind.endswith(("json", "xml", "javascript"))):
        raise DraftlineError(f"{url} is {kind[:80]}, not text.")
    text = body.decode(response.encoding or "utf-8", "replace")
    if "html" in kind:
        text = await asyncio.to_thread(page_text, text, url)
    start = max(offset, 0)
    end = start + context.room
    more = f"\n{TRUNCATED}: continue with offset={end}]" if len(text) > end else ""
    return f"Source: {url}\n\n{text[start:end]}{more}"


async def _approve(context: Context, title: str, detail: str) -> None:
    if holds_key(detail, context.settings.secrets):
        raise DraftlineError("That holds one of the user's keys, so it was not sent.")
    if await context.user.choose(Question("tool", visible(title), visible(detail))) != ALLOW:
        raise DraftlineError("The user denied this request.")


def _origin(url: str) -> tuple[str, str, int | None]:
    with suppress(ValueError):
        parts = urlsplit(url)
        # A user name can make one host look like another.
        if (
            parts.scheme in ("http", "https")
            and parts.hostname
            and "@" not in parts.netloc
            and url.isprintable()
        ):
            return parts.scheme, parts.hostname, parts.port
    raise DraftlineError("Give an http or https URL, with no user name in it.")


async def _private_address(host: str) -> str:
    """Where a name leads, if that is not the public internet. An address speaks for itself."""
    with suppress(OSError, UnicodeError):
        for *_, (address, *_) in await asyncio.get_running_loop().getaddrinfo(
            host, None, type=socket.SOCK_STREAM
        ):
            if address != host and not ipaddress.ip_address(address).is_global:
                return str(address)
    return ""


async def _get(
    url: str, parameters: dict[str, str] | None, headers: dict[str, str]
) -> tuple["httpx2.Response", bytes]:
    """The response and the start of its body. No redirect is followed."""
    await asyncio.to_thread(importlib.import_module, "draftline.models.connection")
    import httpx2

    from draftline.models.connection import LOOPBACK

    host = urlsplit(url).hostname
    # Loading certificates is slow, and a proxy cannot reach this machine's servers.
    client = await asyncio.to_thread(httpx2.AsyncClient, timeout=None, trust_env=host not in LOOPBACK)
    body = bytearray()
    try:
        async with (
            client,
            asyncio.timeout(SECONDS),
            client.stream(
                "GET", url, params=parameters, headers={"User-Agent": "draftline", **headers}
            ) as response,
        ):
            async for piece in response.aiter_bytes():
                body += piece[:LARGEST_BODY]
                if len(body) >= LARGEST_BODY:
                    break
    except TimeoutError:
        raise DraftlineError(f"{host} gave no answer in {SECONDS} s.") from None
    except (httpx2.RequestError, httpx2.InvalidURL, UnicodeError) as error:
        raise DraftlineError(f"Cannot reach {host}: {error or type(error).__name__}") from None
    return response, bytes(body)


def _line(html: str | None) -> str:
    return " ".join(page_text((html or "")[: SNIPPET * 4], "").split())[:SNIPPET]
