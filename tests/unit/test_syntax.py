from pathlib import Path

import pytest
from draftline.workspace.syntax import LARGEST_OUTLINE, Symbol, enclosing, new_errors, outline

OUTLINES = {
    "py": ("LIMIT = 1\nclass A:\n    x = 1\n    def f(self):\n        y = 2\n", "LIMIT A >f"),
    "js": (
        "const a = 1;\nclass B { m() { let z; } }\nexports.f = () => { const g = () => 1; };",
        "a B >m f >g",
    ),
    "ts": ("export interface I { m(): void }\nexport const k = 1;\ntype T = 1;\nenum E {}", "I >m k T E"),
    "tsx": ("export const App = () => <p>hi</p>;", "App"),
    "go": ("package p\nconst K = 1\ntype T struct{}\nfunc (t T) M() { var x int }\n", "K T M"),
    "rs": ("struct S<T>(T);\nimpl<T> S<T> { fn new() {} }\nconst K: u8 = 1;", "S S >new K"),
    "c": ("#define K 1\nstruct p { int x; };\nstatic char *f(struct p *a) { return 0; }", "K p f"),
    "cpp": ("namespace n { class C { void m() {} }; }\nint &C::g() { return x; }", "n >C >>m g"),
    "java": ("class A { A() {} void m() {} }", "A >A >m"),
    "cs": ("class A { int P { get; } void M() {} }", "A >P >M"),
    "kt": ("class A {\n  fun m() {}\n}\n", "A >m"),
    "lua": ("local function f() end\nfunction M.g() end\nfunction M:h() end", "f g h"),
    "php": ("<?php class A { function m() {} }", "A >m"),
    "rb": ("module M\n  def self.f; end\nend\n", "M >f"),
    "scala": ("object O { def f = 1 }", "O >f"),
    "swift": ("struct S { func f() {} }", "S >f"),
    "sh": ("f() { :; }\n", "f"),
    "txt": ("def f(): pass", ""),
}


@pytest.mark.parametrize("suffix", OUTLINES)
def test_outline_names_definitions_and_their_depth(suffix):
    text, want = OUTLINES[suffix]
    assert " ".join(">" * s.depth + s.name for s in outline(Path(f"a.{suffix}"), text)) == want


def test_a_symbol_spans_its_decorators_in_a_file_with_bom_and_crlf():
    text = "\ufeff# 😋\u2028\r\n@cache\r\ndef größe():\r\n    return 1\r\n\r\nprint()\r\n"
    assert outline(Path("a.py"), text) == [Symbol("größe", 1, 4, "def größe():", 0)]


def test_enclosing_is_the_innermost():
    symbols = outline(Path("a.py"), "class A:\n    def f(self):\n        pass\n    x = 1\nprint()\n")
    assert [getattr(enclosing(symbols, line), "name", None) for line in range(5)] == [
        "A",
        "f",
        "f",
        "A",
        None,
    ]


LARGE = "".join(f'def f{n}():\n    return """\n\ndef fake(): pass\n"""\n\n' for n in range(3000))


def test_a_large_file_has_the_same_outline_in_pieces():
    symbols = outline(Path("a.py"), LARGE)
    assert [(s.name, s.start) for s in symbols] == [(f"f{n}", 6 * n) for n in range(3000)]


def test_no_outline_past_the_limit():
    assert outline(Path("a.py"), "x = 1\n" * (LARGEST_OUTLINE // 5)) == []


@pytest.mark.parametrize(
    ("name", "before", "after", "want"),
    [
        ("a.py", "x = 1\n", "x = 2\n", None),
        ("a.py", "x = 1\n", "x = 1\ny = (\n", "line 2: "),
        ("a.py", "if x:\n    y\n", "if x:\n    y\n      z\n", "line 3: unexpected indent"),
        ("a.py", "x = 1\n", "type X[T] = list[T]\n", None),
        ("a.py", "x = (\n", "y = 1\nx = (\n", None),
        ("a.c", "int f() { return 1; }\n", "\nint f() { return 1 }\n", "line 2: missing `;`"),
        ("a.ts", "let a = 1;\n", "let a = 1;\nlet = = 2;\n", "line 2: "),
        ("a.json", '{"a": 1}', '{"a": 1 "b": 2}', "line 1: "),
        ("a.js", "", "let s = '';\n", None),
        ("a.txt", "", "((", None),
    ],
)
def test_only_errors_that_the_edit_brought(name, before, after, want):
    errors = new_errors(Path(name), before, after)
    assert errors[0].startswith(want) if want else errors == []


def test_an_error_deep_in_a_large_file_has_its_own_line():
    before = "".join(f"def f{n}():\n    return {n}\n\n" for n in range(20_000))
    assert new_errors(Path("a.py"), before, before.replace("return 15000\n", "return 1\n")) == []
    [error] = new_errors(Path("a.py"), before, before.replace("return 15000\n", "return (1\n"))
    assert error.startswith("line 45002: ")
