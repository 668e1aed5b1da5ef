import asyncio
import os
import random
from pathlib import Path

import psutil
import pytest
from draftline.errors import DraftlineError
from draftline.tools.search import search
from draftline.workspace import search as engine
from tool_context import context_on, open_buffer, put


async def found(context, pattern, path=None):
    return (await search.run(context, {"pattern": pattern, "path": path})).split("\n")


async def names(context, path=None):
    return [row for row in await found(context, "hit", path) if not row[0].isdigit()]


async def test_names_the_enclosing_definition(project):
    put(project, {"a.py": "hit = 1\nprint(hit)\n\nclass A:\n    def f(self):\n        g(hit)\n        hit\n"})
    assert await found(context_on(project), r"\bhit\b") == [
        *("a.py, in hit", "1: hit = 1", "a.py", "2: print(hit)"),
        *("a.py, in f", "6:         g(hit)", "7:         hit"),
    ]


async def test_a_margin_line_in_a_string_does_not_end_the_function(project):
    put(project, {"a.py": 'def f():\n    text = """\n\nat the margin\n"""\n    return hit\n'})
    assert await found(context_on(project), "hit") == ["a.py, in f", "6:     return hit"]


async def test_sees_buffers_and_the_draft_and_not_what_they_replace(project):
    put(project, dict.fromkeys(["typed", "emptied", "edited", "deleted", "moved", "saved"], "hit on disk\n"))
    context = context_on(project)
    draft = context.workspace.draft
    open_buffer(context, project / "typed", "\0\nhit unsaved")
    open_buffer(context, project / "emptied", "")
    draft.propose(project / "edited", "one\ntwo\nhit drafted\n")
    draft.propose(project / "new/made", "hit made\n")
    draft.delete(project / "deleted")
    draft.move(project / "moved", project / "renamed")
    assert await found(context, "hit") == [
        *("edited", "3: hit drafted", "new/made", "1: hit made", "renamed", "1: hit on disk"),
        *("typed", "2: hit unsaved", "saved", "1: hit on disk"),
    ]
    assert await names(context, "new") == await names(context, "new/made") == ["new/made"]


async def test_untitled_buffers_and_several_folders(project):
    put(project, {"one/a": "hit\n", "two/b": "hit\n", "one/inner/c": "hit\n"})
    context = context_on(project / "one", project / "two", project / "one/inner")
    untitled = Path("untitled:Untitled-1")
    open_buffer(context, untitled, "hit\n")
    context.workspace.gate.admit(untitled)
    assert await names(context) == ["untitled:Untitled-1", "a", "inner/c", "../two/b"]
    assert await found(context_on(), "hit") == ["No matches."]


async def test_hidden_files_are_neither_shown_nor_counted(project, tmp_path):
    put(tmp_path, {"outside": "hit\n"})
    put(project, {".gitignore": "*.log\n", "a.log": "hit\n", ".git/config": "hit\n", "binary": b"\0hit\n"})
    put(project, {".env": "hit\n", "notes": "-----BEGIN PRIVATE KEY-----\nhit\n", ".github/ci": "hit\n"})
    (project / "link").symlink_to(tmp_path / "outside")
    os.mkfifo(project / "pipe")
    context = context_on(project)
    open_buffer(context, project / ".env", "hit typed\n")
    assert await found(context, "hit") == [".github/ci", "1: hit"]
    assert await found(context, "hit", "*.log") == ["No matches."]
    for path, cause in ((".env", "secrets"), ("..", "outside"), ("link", "outside"), ("pipe", "pipe")):
        with pytest.raises(DraftlineError, match=cause):
            await found(context, "hit", path)


@pytest.mark.parametrize(
    ("path", "want"),
    [
        ("*.py", ["a.py", "src/deep/test_b.py"]),
        ("**/*.py", ["a.py", "src/deep/test_b.py"]),
        ("test_*", ["src/deep/test_b.py"]),
        ("src/*.{ts,tsx}", ["src/[id]/d.tsx", "src/c.ts"]),
        ("{lib,src}/*.ts", ["src/c.ts"]),
        ("src/[id]", ["src/[id]/d.tsx"]),
        ("src/deep/", ["src/deep/test_b.py"]),
        ("-é x.txt", ["-é x.txt"]),
    ],
)
async def test_paths_and_globs(project, path, want):
    files = ["a.py", "src/deep/test_b.py", "src/c.ts", "src/[id]/d.tsx", "-é x.txt"]
    put(project, dict.fromkeys(files, "hit\n"))
    assert await names(context_on(project), path) == want


@pytest.mark.parametrize(
    ("data", "pattern", "line"),
    [
        (b"items[0]\n", "items[0]", "1: items[0]"),
        (b"call(x\n", "call(", "1: call(x"),
        (b"--files\n", "--files", "1: --files"),
        (b"\xef\xbb\xbfone\r\ntwo\r\n", "^one$", "1: one"),
        (b"a\x0cb\nHIT", "(?i)hit", "2: HIT"),
        (b"caf\xe9 hit\n", "hit", "1: caf\ufffd hit"),
        ("hit\n".encode("utf-16"), "hit", "1: hit"),
    ],
)
async def test_patterns_and_encodings(project, data, pattern, line):
    put(project, {"a": data})
    assert (await found(context_on(project), pattern))[-2:] == ["a", line]


async def test_bad_input_names_its_cause(project):
    put(project, {"a": "x\n"})
    context = context_on(project)
    assert "look-around" in (await found(context, "(?<=a)b"))[0]
    for pattern, path, cause in (("", None, "one line"), ("a\nb", None, "one line"), ("x", "b", "not exist")):
        with pytest.raises(DraftlineError, match=cause):
            await found(context, pattern, path)


@pytest.mark.parametrize(("files", "rest"), [(30, ": 50 more"), (401, ": about 1,200 more")])
async def test_counts_the_rest(project, files, rest):
    put(project, {f"{n:03}": "hit\n" * 3 for n in range(files)})
    rows = await found(context_on(project), "hit")
    assert sum(row.endswith(": hit") for row in rows) == 40
    assert rows[0] == "000"
    assert rest in rows[-1]


@pytest.mark.parametrize("unsaved", [False, True])
async def test_a_pathological_regex_on_a_ten_megabyte_line(project, unsaved):
    text = "a" * 5_000_000 + " needle " + "a" * 5_000_000 + "!\n"
    context = context_on(project)
    if unsaved:
        open_buffer(context, project / "big.js", text)
    else:
        put(project, {"big.js": text})
    assert await found(context, "^(a+)+$") == ["No matches."]
    _, line = await found(context, "needle")
    assert "a needle a" in line
    assert len(line) < 300


async def test_a_slow_search_is_ended_while_the_loop_runs_on(project, monkeypatch):
    monkeypatch.setattr(engine, "SECONDS", 0.3)
    # Counting to 900 in text with no pattern to it defeats ripgrep's DFA.
    noise = bytes(b"ab"[byte & 1] for byte in random.Random(1).randbytes(1_000_000))
    put(project, {"noise": noise * 10})
    before = psutil.Process().children()
    searching = asyncio.create_task(found(context_on(project), "a[ab]{900}[^ab\\s]"))
    await asyncio.sleep(0.01)
    assert not searching.done()
    with pytest.raises(DraftlineError, match="took over"):
        await searching
    assert psutil.Process().children() == before
