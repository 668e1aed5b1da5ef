"""One VS Code window, driven by keys and clicks as a user would."""

from playwright.sync_api import expect


class Window:
    def __init__(self, page, folder):
        self.page, self.folder, self.keys = page, folder, page.keyboard
        self.chat = page.frame_locator("iframe.webview").frame_locator("#active-frame")
        self.prompt = self.chat.get_by_role("textbox", name="Prompt")
        self.transcript = self.chat.get_by_role("log")
        self.proposal = self.chat.locator(".proposal")
        self.status = page.locator(".statusbar-item[id='draftline.draftline.draftline']")
        self.picker = page.locator(".quick-input-widget")
        self.tabs = page.locator(".tabs-container .tab")
        self.toasts = page.locator(".notification-toast")
        self.editor = page.locator(".editor-instance .monaco-editor[data-uri]").first
        self.boxes = page.locator(".review-widget")

    def reset(self):
        self.keys.press("Escape")
        self.keys.press("Control+Alt+F9")
        expect(self.chat.locator(".welcome")).to_be_visible()
        expect(self.tabs).to_have_count(0)
        expect(self.proposal).to_be_hidden()
        expect(self.prompt).to_be_focused()
        self.idle()
        self.prompt.fill("")

    def write(self, files):
        for name, text in files.items():
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / name).write_text(text)

    def disk(self):
        files = (path for path in self.folder.rglob("*") if path.is_file())
        return {path.relative_to(self.folder).as_posix(): path.read_text() for path in files}

    def row(self, label):
        return self.picker.locator(".monaco-list-row", has_text=label).first

    def quick_open(self, text, label):
        self.page.locator(".command-center-center").click()
        self.picker.locator("input[type=text]").fill(text)
        self.row(label).click()

    def command(self, title):
        self.quick_open(f">{title}", title)

    def open(self, name):
        self.quick_open(str(self.folder / name), name.rpartition("/")[2])
        expect(self.page.locator(f".monaco-editor.focused[data-uri$='/{name}']")).to_be_visible()

    def code_action(self, title):
        """Picks from the lightbulb, which a move of the cursor brings up."""
        self.keys.press("End")
        expect(self.editor.locator("[class*=lightbulb i]").first).to_be_visible()
        self.keys.press("Control+.")
        menu = self.page.locator(".action-widget").first
        expect(menu).to_contain_text(title)
        while menu.locator(".focused").text_content() != title:
            self.keys.press("ArrowDown")
        self.keys.press("Enter")

    def button(self, name):
        return self.chat.get_by_role("button", name=name, exact=True)

    def send(self, prompt):
        self.prompt.fill(prompt)
        self.prompt.press("Enter")

    def ask(self, prompt):
        """Sends a prompt, and waits for its turn to end."""
        self.send(prompt)
        expect(self.chat.locator(".prompt").last).to_have_text(prompt)
        self.idle()

    def idle(self):
        expect(self.chat.locator(".activity")).to_be_empty()

    def box(self, text):
        return self.boxes.filter(has_text=text)

    def decide(self, text, choice):
        """Clicks a button of the hunk that shows this text."""
        self.box(text).get_by_role("button", name=choice).click()

    def shows(self, text):
        """Waits for the editor to hold exactly these lines. They must fit on the screen."""
        self.page.wait_for_function(
            """([editor, text]) => [...editor.querySelector(".view-lines").children]
                .sort((a, b) => a.offsetTop - b.offsetTop)
                .map((line) => line.textContent.replaceAll("\\u00a0", " ")).join("\\n") === text""",
            arg=[self.editor.element_handle(), text],
            polling=50,
        )
