import pytest
from draftline.errors import DraftlineError
from draftline.tools.lookup import definitions, lookup, symbols_starting
from draftline.user import Place, User
from tool_context import context_on, open_buffer, put

SHOP = {
    "cart.py": "class Cart:\n    def total(self):\n        return 1\n",
    "till.py": "def pay(cart):\n    subtotal = 0\n    return cart.total()\n",
    "notes.md": "The total is due.\n",
}


class Editor(User):
    def __init__(self, defined, used):
        self.answer, self.asked = (defined, used), []

    async def references(self, place, column):
        self.asked.append((place, column))
        return self.answer


async def test_shows_the_body_and_the_uses(project):
    put(project, SHOP)
    assert await lookup.run(context_on(project), {"symbol": "total"}) == (
        "Defined in cart.py:\n2:     def total(self):\n3:         return 1\n\nLines with this name:\n"
        "cart.py, in total\n2:     def total(self):\nnotes.md\n1: The total is due.\n"
        "till.py, in pay\n3:     return cart.total()"
    )


@pytest.mark.parametrize(
    ("name", "definition", "use"),
    [
        ("z.py", "def spin(x):\n    pass\n", "spin(1)\n"),
        ("z.py", "spin = 3\n", "print(spin)\n"),
        ("z.go", "func (w *Wheel) spin() {\n}\n", "var _ = w.spin()\n"),
        ("z.rs", "pub fn spin() {}\n", "const _: u8 = spin();\n"),
        ("z.c", "static int *spin(int x)\n{\n}\n", "int y = spin(1);\n"),
        ("z.c", "int\nspin(int x)\n{\n}\n", "int y = spin(1);\n"),
        ("z.java", "class A {\n  List<B> spin(int x) {\n  }\n}\n", "// spin\n"),
        ("z.ts", "export const spin = async (x) => x;\n", "spin(1);\n"),
        ("z.ts", "export const spin = 3;\n", "f(spin);\n"),
        ("z.ts", "class A {\n  async spin(x: number): Promise<void> {\n  }\n}\n", "spin(1);\n"),
        ("z.lua", "function M.spin()\nend\n", "M.spin()\n"),
    ],
)
async def test_finds_a_definition_behind_many_uses(project, name, definition, use):
    put(project, {name: definition, name.replace("z", "a"): use * 500})
    found = await definitions(context_on(project).workspace, "spin")
    assert [path.name for path, _ in found] == [name]


async def test_an_owner_narrows_the_choice(project):
    put(project, {**SHOP, "bill.py": "class Bill:\n    def total(self): ...\n"})
    workspace = context_on(project).workspace
    assert len(await definitions(workspace, "total")) == 2
    assert [path.name for path, _ in await definitions(workspace, "Cart.total")] == ["cart.py"]


async def test_follows_the_draft_and_completes(project):
    put(project, SHOP)
    context = context_on(project)
    context.workspace.draft.propose(project / "cart.py", SHOP["cart.py"].replace("total", "totals"))
    open_buffer(context, project / "new.py", "def toll(): ...\n")
    assert await definitions(context.workspace, "total") == []
    assert await symbols_starting(context.workspace, "to") == ["toll", "totals"]
    assert await symbols_starting(context.workspace, "(") == []


async def test_asks_the_editor_about_the_users_own_text(project):
    put(project, {**SHOP, ".env": "total=secret\n"})
    places = [Place(project / name, line) for name, line in (("till.py", 2), ("till.py", 99), (".env", 0))]
    editor = Editor([], places)
    context = context_on(project, user=editor)
    context.workspace.draft.propose(project / "cart.py", "import os\n\n" + SHOP["cart.py"])
    result = await lookup.run(context, {"symbol": "total"})
    assert editor.asked == [(Place(project / "cart.py", 1), 8)]
    assert result.endswith(
        "References, from the editor:\ncart.py, in total\n4:     def total(self):\n"
        "till.py, in pay\n3:     return cart.total()"
    )


async def test_the_editor_defines_what_no_grammar_reads(project):
    put(project, {"a.zig": "spin();\n", "b.zig": "fn spin() void {}\n"})
    context = context_on(project, user=Editor([Place(project / "b.zig", 0)], []))
    assert (await lookup.run(context, {"symbol": "spin"})).startswith("Defined at:\nb.zig\n1: fn spin")


async def test_nothing_found_and_no_name(project):
    context = context_on(project)
    assert await lookup.run(context, {"symbol": "spin"}) == "spin is not in the project."
    with pytest.raises(DraftlineError, match="one name"):
        await lookup.run(context, {"symbol": "two words"})
