import json
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from draftline.errors import DraftlineError
from draftline.tools.extra import ExtraTools, web
from draftline.tools.extra.web import read_page, search_web
from draftline.user import ALLOW, DENY
from tool_context import Answering, context_on

HTML = """<title>Guide</title><style>p {}</style><nav><a href="/">Home</a></nav><script>run()</script>
<h2>Caf&eacute;</h2><p>See   the <a href="next">next
page</a>.</p><ul><li>one<li>two</ul><pre>if x:
    y</pre>"""


class Site(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append((self.path, self.headers))
        status, headers, body = self.server.pages.get(self.path.partition("?")[0], (404, {}, ""))
        self.send_response(status)
        for header in headers.items():
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def site():
    with ThreadingHTTPServer(("127.0.0.1", 0), Site) as server:
        server.requests, server.url = [], f"http://127.0.0.1:{server.server_port}"
        server.pages = {"/guide": (200, {"Content-Type": "text/html"}, HTML)}
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


async def test_searxng(project, site):
    results = [{"title": "Guide", "url": f"{site.url}/guide", "content": "A <b>short</b> guide"}]
    site.pages["/search"] = (200, {}, json.dumps({"results": results}))
    context = context_on(project, searxng_url=site.url)
    assert await ExtraTools(print).load(context) == [search_web, read_page]
    assert await search_web.run(context, {"query": "a&b"}) == f"Guide\n{site.url}/guide\nA short guide"
    assert site.requests[0][0] == "/search?q=a%26b&format=json"
    assert context.user.questions[0].detail == "a&b"
    for page in ((403, {}, ""), (200, {}, HTML)):
        site.pages["/search"] = page
        with pytest.raises(DraftlineError, match=r"search\.formats"):
            await search_web.run(context, {"query": "a"})


async def test_brave_and_its_key(project, site, monkeypatch):
    monkeypatch.setattr(web, "BRAVE", f"{site.url}/brave")
    results = [{"title": "T", "url": "u", "description": "D"}]
    site.pages["/brave"] = (200, {}, json.dumps({"web": {"results": results}}))
    context = context_on(project, keys={"BRAVE_API_KEY": "brave-secret"})
    assert await search_web.run(context, {"query": "a"}) == "T\nu\nD"
    await read_page.run(context, {"url": f"{site.url}/guide"})
    with pytest.raises(DraftlineError, match="keys"):
        await read_page.run(context, {"url": f"{site.url}/guide?brave-secret"})
    assert [headers["X-Subscription-Token"] for _, headers in site.requests] == ["brave-secret", None]


async def test_nothing_leaves_without_a_yes(project, site):
    context = context_on(project, user=Answering(DENY, DENY), searxng_url=site.url)
    for tool, arguments in ((search_web, {"query": "a"}), (read_page, {"url": site.url})):
        with pytest.raises(DraftlineError, match="denied"):
            await tool.run(context, arguments)
    assert site.requests == []


async def test_a_page_is_text_with_its_source(project, site):
    site.pages["/old"] = (301, {"Location": "/guide"}, "")
    context = context_on(project)
    assert await read_page.run(context, {"url": f"{site.url}/old"}) == (
        f"Source: {site.url}/guide\n\nGuide\n\n## Café\n\nSee the next page <{site.url}/next>.\n\n"
        "- one\n- two\n\n```\nif x:\n    y\n```"
    )
    assert len(context.user.questions) == 1
    part = await read_page.run(replace(context, room=7), {"url": f"{site.url}/guide", "offset": 7})
    assert part.endswith("\n## Café\n[draftline: truncated: continue with offset=14]")


async def test_another_site_and_a_private_name_are_asked_about(project, site):
    other = f"http://localhost:{site.server_port}/guide"
    site.pages["/away"] = (302, {"Location": other}, "")
    context = context_on(project, user=Answering(ALLOW, ALLOW, DENY))
    with pytest.raises(DraftlineError, match="denied"):
        await read_page.run(context, {"url": f"{site.url}/away"})
    _, redirect, private = context.user.questions
    assert (redirect.detail, "your own network" in private.title) == (other, True)
    assert [path for path, _ in site.requests] == ["/away"]


async def test_what_cannot_be_read_says_why(project, site):
    site.pages["/pdf"] = (200, {"Content-Type": "application/pdf"}, "%PDF")
    site.pages["/loop"] = (302, {"Location": "/loop"}, "")
    for url, cause in (
        (f"{site.url}/pdf", "not text"),
        (f"{site.url}/loop", "redirects more than"),
        (f"{site.url}/missing", "HTTP 404"),
        (project.as_uri(), "http or https"),
        (site.url.replace("//", "//name@"), "no user name"),
    ):
        with pytest.raises(DraftlineError, match=cause):
            await read_page.run(context_on(project), {"url": url})
