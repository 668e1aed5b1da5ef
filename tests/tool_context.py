"""A tool's context on a real folder, with a user whose answers a test sets."""

from draftline.settings import Settings
from draftline.shadow.shadow import Shadow
from draftline.tools.tool import Context
from draftline.user import ALLOW, User
from draftline.workspace.buffer import Buffer
from draftline.workspace.lines import split
from draftline.workspace.workspace import Workspace


class Answering(User):
    """Gives `answers` in order, then allows everything."""

    def __init__(self, *answers):
        self.answers = list(answers)
        self.questions = []

    async def choose(self, question):
        self.questions.append(question)
        return self.answers.pop(0) if self.answers else ALLOW


def put(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())


def context_on(*roots, user=None, **settings):
    workspace = Workspace(roots)
    return Context(workspace, Shadow(workspace), user or Answering(), Settings(**settings), lambda _: None)


def open_buffer(context, path, text):
    context.workspace.open(Buffer(path, split(text)))
