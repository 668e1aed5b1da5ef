import textwrap

import pytest
from draftline.errors import DraftlineError
from draftline.workspace.matching import TRUNCATED, AlreadyApplied, apply_edit, rewrite
from hypothesis import assume, given, settings
from hypothesis import strategies as st

# name: (text, old, new, want)
APPLIED = {
    "part of a line": ("a = f(1) + 2\n", "f(1)", "g(1)", "a = g(1) + 2\n"),
    "spaces round a part": ("a = b + c\n", " + c", "", "a = b\n"),
    "whole line deleted": ("a\n  b\n  c\n", "  b\n", "", "a\n  c\n"),
    "bare line deleted": ("a\n  b\n  c\n", "b\n", "", "a\n  c\n"),
    "leading newline": ("a\r\nb\r\nc\r\n", "\nb", "", "a\r\nc\r\n"),
    "blank lines removed": ("a\n\n\nb\n", "a\n\n\nb", "a\nb", "a\nb\n"),
    "trailing space removed": ("a  \nb\n", "a  \n", "a\n", "a\nb\n"),
    "exact wins over loose": ("a\nb\n  a\n  b\n", "a\nb", "a\nc", "a\nc\n  a\n  b\n"),
    "a whole word wins": ("max = 10\nx = 1\n", "x = 1", "x = 2", "max = 10\nx = 2\n"),
    "inside CJK text": ("你好世界\n", "好世", "的世", "你的世界\n"),
    "crlf": ("a\r\nb\r\n", "a\nb", "a\nx\nb", "a\r\nx\r\nb\r\n"),
    "mixed endings": ("a\r\nb\nc\r\n", "a\nb\nc", "a\nB\nc", "a\r\nB\nc\r\n"),
    "crlf quoted": ("a\nb\n", "a\r\nb", "a\r\nc", "a\nc\n"),
    "no final newline": ("a\r\nb", "b\n", "b\nc\n", "a\r\nb\r\nc"),
    "bom": ("\ufeff  a\n", "a", "b", "\ufeff  b\n"),
    "odd line breaks": ("a\u2028b\x85\n\f\nc\n", "b\x85\nc", "b\x85\nd", "a\u2028b\x85\n\f\nd\n"),
    "trailing space kept": ("a  \nb\t\nc\n", "a\nb\nc", "a\nb\nd", "a  \nb\t\nd\n"),
    "dropped blank": ("a\n\nb\n", "a\nb", "a\nc", "a\n\nc\n"),
    "dropped blank put back": ("a\n\nb\n", "a\nb", "z\n\nb", "z\n\nb\n"),
    "invented blank": ("a\nb\n", "a\n\nb", "a\n\nc", "a\nc\n"),
    "dedented": (
        "    if a:\n        b\n",
        "if a:\n    b",
        "if a:\n    b\nc",
        "    if a:\n        b\n    c\n",
    ),
    "inside the indent": ("        a\n", "    a", "    a\n    b", "        a\n        b\n"),
    "bare, then in full": ("    a\n", "a", "a\n    b", "    a\n    b\n"),
    "bare, then from the margin": ("    a\n", "a", "a\nb", "    a\n    b\n"),
    "bare, then a block": ("    a\n", "a", "if x:\n    a", "    if x:\n        a\n"),
    "bare, then a new function": ("    a\n", "a", "a\n\ndef f(): pass", "    a\n\ndef f(): pass\n"),
    "bare, then a closer": ("    a\n", "a", "a\n} else {", "    a\n} else {\n"),
    "bare old, full new": ("    a\n    b\n", "a\n    b", "    z\n    b", "    z\n    b\n"),
    "indenting on purpose": ("a\nb\n", "a\nb", "if x:\n  a\n  b", "if x:\n  a\n  b\n"),
    "spaces for tabs": ("\tif a {\n", "  if a {", "  if a {\n    b", "\tif a {\n\t\tb\n"),
    "spaces for deep tabs": ("\t\ta\n", "    a", "    a\n        b", "\t\ta\n\t\t\tb\n"),
    "tabs for spaces": ("  a\n    b\n", "\ta\n\t\tb", "\ta\n\t\tb\n\t\t\tc", "  a\n    b\n      c\n"),
    "alignment after tabs": ("\t\ta\n\t\tb\n", "\ta\n\tb", "\ta\n\t     c", "\t\ta\n\t\t     c\n"),
    "line numbers": ("a\n\n  b\n", "1: a\n2:\n3:   b", "1: a\n2:\n3:   c", "a\n\n  c\n"),
    "real numbers": ("1: a\n2: b\n", "1: a\n2: b", "1: a\n2: c", "1: a\n2: c\n"),
    "escaped": ('a\n\tp("x")\n', 'a\\n\\tp(\\"x\\")', 'a\\n\\tp(\\"y\\")', 'a\n\tp("y")\n'),
    "real escapes": ('p("a\\nb")\n', "a\\nb", "a\\nc", 'p("a\\nc")\n'),
    "quotes on a changed line": (
        's = "a “b”\u00a0c" + x\n',
        '"a "b" c" + x',
        '"a "b" c" + y',
        's = "a “b”\u00a0c" + y\n',
    ),
    "all at once": ("\ta ’ \r\n\r\n\t\tb\r\n", "7: a '\\n8:     b", "a '\\n    c", "\ta ’ \r\n\r\n\t\tc\r\n"),
    "an ellipsis that is code": (
        "def f():\n    a\n    b\n",
        "    a\n    b",
        "    ...",
        "def f():\n    ...\n",
    ),
    "an ordinary comment": ("a\n", "a", "# Keep the existing file.\nb", "# Keep the existing file.\nb\n"),
    "empty file": ("", "", "a\n", "a\n"),
    "Neovim's empty file": ("\n", "", "a\n", "a\n"),
}

# name: (text, old, new, part of the message)
REFUSED = {
    "ambiguous": ("a\nb\na\n", "a", "c", "2 places.*\n1: a\n3: a"),
    "overlapping": ("a\na\na\n", "a\na", "b", "2 places"),
    "ambiguous when loose": ("  a\n  b\n    a\n    b\n", "a\nb", "c", "2 places"),
    "many": ("a\n" * 99, "a", "b", "more than 5"),
    "start of a word": ("limit = 100\n", "limit = 10", "limit = 20", "longer word.*\n1: limit = 100"),
    "end of a word": ("max = 1\n", "x = 1", "x = 2", "longer word"),
    "another nesting": ("if a:\n    b\nc\n", "if a:\n    b\n    c", "d", "not in the file"),
    "commented out": ("#  a = 1\n", "    a = 1", "    a = 2", "not in the file"),
    "inner spaces": ('s = "a  b"\n', 's = "a b"', "t", "not in the file"),
    "changed by the user": ("x\ntotal = mine(1)\n", "total = sum(1)", "y", "2: total = mine"),
    "another key": ("13: a\n", "12: a", "12: b", "not in the file"),
    "left of the margin": ("a\nb\n", "    a\n    b", "    a\nc", "own indentation"),
    "blank old": ("a\n", "", "b", "blank"),
    "no change": ("a\n", "a", "a", "the same"),
    "marker": ("a\n", "a", f"b {TRUNCATED} 9 lines]", "marker"),
    "half of a deletion": ("keep()\nmine()\n", "keep()\ndrop()", "keep()", "not in the file"),
}


@pytest.mark.parametrize("name", APPLIED)
def test_applied(name):
    text, old, new, want = APPLIED[name]
    assert apply_edit(text, old, new) == want


@pytest.mark.parametrize("name", REFUSED)
def test_refused(name):
    text, old, new, message = REFUSED[name]
    with pytest.raises(DraftlineError, match=message) as refusal:
        apply_edit(text, old, new)
    assert not isinstance(refusal.value, AlreadyApplied)


@pytest.mark.parametrize(
    "line",
    [
        "# ... rest of the code unchanged ...",
        "// ... existing code ...",
        "/* Rest of the function remains the same */",
        "{/* ... other props */}",
        "<!-- existing code here -->",
        "-- remaining methods ...",
        "... (rest unchanged)",
        "// ...",
    ],
)
def test_a_placeholder_is_refused_unless_the_file_had_it(line):
    with pytest.raises(DraftlineError, match="placeholder"):
        apply_edit("a\nb\nc\nd\n", "a\nb\nc\nd", f"a\n  {line}\nd")
    with pytest.raises(DraftlineError, match="placeholder"):
        rewrite("a\nb\nc\nd\n", f"a\n{line}\n")
    assert rewrite(f"a\n{line}\nb\n", f"c\n{line}\n") == f"c\n{line}\n"


@pytest.mark.parametrize(
    ("old", "new"),
    [("total = 1", "total = 2"), ("import a", "import a\nimport b"), ("import a", "import z\nimport a")],
)
def test_a_repeated_edit_is_already_applied(old, new):
    once = apply_edit("import a\r\n\r\ntotal = 1\r\n", old, new)
    with pytest.raises(AlreadyApplied, match="already applied"):
        apply_edit(once, old, new)


def test_replace_all_takes_whole_words_and_skips_what_is_done():
    assert apply_edit("  n + n\nself.n + an\n", "n", "self.n", True) == "  self.n + self.n\nself.n + an\n"
    assert apply_edit("a\n  a\n", "a", "b\nc", True) == "b\nc\n  b\n  c\n"


def test_a_hint_cuts_long_lines():
    with pytest.raises(DraftlineError) as refusal:
        apply_edit("a " * 500_000, "a", "b")
    assert len(str(refusal.value)) < 2000 and TRUNCATED in str(refusal.value)


@pytest.mark.parametrize(
    ("text", "content", "want"),
    [
        ("", "a\r\nb", "a\r\nb"),
        ("a\n", "", ""),
        ("a\n", "b", "b\n"),
        ("a\r\nb", "a\nb\nc\n", "a\r\nb\r\nc"),
        ("\ufeffa\r\nb\nc\r\n", "a\nx\nb\nc\n", "\ufeffa\r\nx\r\nb\nc\r\n"),
    ],
)
def test_rewrite_keeps_the_form_of_the_file(text, content, want):
    assert rewrite(text, content) == want


SLIPS = {
    "dedent": textwrap.dedent,
    "indent": lambda text: textwrap.indent(text, "    "),
    "drop blanks": lambda text: text.replace("\n\n", "\n"),
    "straighten": lambda text: text.replace("’", "'"),
    "trail": lambda text: text.replace("\n", " \n"),
    "escape": lambda text: text.replace("\n", "\\n"),
}
ROWS = st.lists(
    st.tuples(st.integers(0, 3), st.booleans(), st.sampled_from(["", "’s", " 😋", "\u2028x"])), min_size=4
)


@settings(derandomize=True, max_examples=300, deadline=None, database=None)
@given(ROWS, st.sets(st.sampled_from(list(SLIPS))), st.sampled_from(["\n", "\r\n"]), st.booleans(), st.data())
def test_any_mix_of_slips_changes_only_the_word_meant(rows, slips, ending, tabs, data):
    lines = ["    " * depth + f"call{n}(){tail}" + "\n" * gap for n, (depth, gap, tail) in enumerate(rows)]
    start = data.draw(st.integers(0, len(lines) - 2))
    end = data.draw(st.integers(start + 2, len(lines)))
    word = f"call{data.draw(st.integers(start, end - 1))}("
    text = "\n".join(lines).replace("\n", ending).replace("    ", "\t" if tabs else "    ")
    old = "\n".join(lines[start:end]).rstrip("\n")
    assume(not ({"dedent", "indent"} & slips and "\u2028" in old))  # textwrap breaks lines there
    for name, slip in SLIPS.items():
        old = slip(old) if name in slips else old
    assert apply_edit(text, old, old.replace(word, "renamed(")) == text.replace(word, "renamed(")


SOUP = st.text(" \t\r\n\fab'’:1\\n", max_size=14)


@settings(derandomize=True, max_examples=500, deadline=None, database=None)
@given(SOUP, SOUP, SOUP, SOUP, st.booleans())
def test_any_input_is_applied_in_place_or_refused(head, old, tail, new, replace_all):
    try:
        result = apply_edit(f"<{head}{old}{tail}>", old, new, replace_all)
    except DraftlineError:
        return
    assert result.startswith("<") and result.endswith(">")
