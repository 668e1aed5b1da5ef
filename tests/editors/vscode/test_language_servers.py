from playwright.sync_api import expect
from scripted import call, edit


def test_the_agent_sees_what_the_typescript_server_knows(window, model):
    window.write(
        {
            "tsconfig.json": '{"compilerOptions": {"lib": ["es5"], "types": []}}',
            "price.ts": "export function price(): number {\n  return 1;\n}\nconst wrong: string = 5;\n",
            "alias.ts": 'import { price as cost } from "./price";\nexport const total = cost();\n',
            "namesake.ts": "export const label = { price: 'unrelated' };\n",
        }
    )
    window.open("price.ts")
    expect(window.editor.locator(".squiggly-error")).to_be_visible(timeout=60_000)
    model.reply(call("lookup", symbol="price"))
    model.reply(edit("price.ts", "return 1;", "return 'one';"))
    window.ask("Who uses it? Mind @diagnostics please")
    assert "Type 'number' is not assignable to type 'string'" in model.sent(0)
    # No search for the name could find the first or leave out the second.
    assert "total = cost()" in model.results()[0]
    assert "unrelated" not in model.results()[0]

    window.button("Accept all").click()
    model.reply("Mending it.")
    window.button("Fix").click()
    expect(window.transcript).to_contain_text("Mending it.")
    assert "Type 'string' is not assignable to type 'number'" in model.sent()
