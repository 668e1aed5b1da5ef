"""Review in the terminal: a coloured diff, and a question for each hunk."""

from draftline.agent.agent import Agent
from draftline.cli.keyboard import read_line
from draftline.cli.screen import Screen
from draftline.cli.writer import Writer
from draftline.workspace.file_draft import FileDraft
from draftline.workspace.hunk import Hunk
from draftline.workspace.patch import file_patch, whole_patch
from draftline.workspace.review import Selection

KEYS = "[y]es, [n]o, [a]ll the rest, [r]eject the rest, [q]uit and keep them"


def show_proposal(agent: Agent, screen: Screen) -> None:
    if patch := whole_patch(agent.workspace):
        from unidiff.patch import PatchSet

        screen.diff(patch)
        counted = PatchSet(patch, metadata_only=True)
        screen.line(f"+{counted.added} -{counted.removed}", dim=True)


def warn_of_files(agent: Agent, screen: Screen) -> None:
    for path, file in agent.workspace.draft.files.items():
        if warning := agent.workspace.warning(file):
            screen.line(f"{agent.workspace.gate.name(path)}: {warning}", fg="yellow")


async def accept(agent: Agent, screen: Screen, selection: Selection) -> bool:
    """Whether all went well."""
    outcome = await agent.review.accept(selection, Writer(agent.workspace))
    for problem in outcome.problems:
        screen.line(problem, fg="red")
    left = [(file, hunk) for file, hunk in agent.workspace.draft.pending() if hunk.id in outcome.skipped]
    for file, hunk in left:
        if hunk.conflict or hunk.confirm:
            screen.line(f"Not applied: {_why(agent, file, hunk)}", fg="yellow")
    if selection.hunk is None and outcome.accepted:
        screen.line(f"Applied {len(outcome.accepted)} change{'s' * (len(outcome.accepted) > 1)}.")
    return not outcome.problems and not any(hunk.conflict for _, hunk in left)


async def review_each(agent: Agent, screen: Screen) -> bool:
    workspace, well, rest = agent.workspace, True, ""
    pending = workspace.draft.pending()
    for number, (file, hunk) in enumerate(pending, 1):
        workspace.draft.refresh()
        if hunk not in file.pending:
            continue
        if hunk.conflict:
            screen.line(f"Not applied: {_why(agent, file, hunk)}", fg="yellow")
            continue
        answer = "" if rest == "a" and hunk.confirm else rest
        screen.diff(file_patch(file, [hunk], workspace.root or file.path.parent))
        screen.line(_why(agent, file, hunk) if hunk.confirm else workspace.warning(file), fg="yellow")
        while answer not in ("y", "n", "a", "r", "q"):
            typed = read_line(f"({number}/{len(pending)}) Accept? {KEYS}: ")
            answer = "q" if typed is None else typed.strip().lower()[:1]
        if answer == "q":
            break
        rest = answer if answer in "ar" else rest
        if answer in "ya":
            well &= await accept(agent, screen, Selection(hunk=hunk.id))
        else:
            agent.review.reject(Selection(hunk=hunk.id))
    return well


def _why(agent: Agent, file: FileDraft, hunk: Hunk) -> str:
    name = agent.workspace.gate.name(file.path)
    if hunk.conflict:
        return f"{name} has changed at line {hunk.start + 1} since this was proposed. Ask again."
    return f"a command deleted {name}, which needs a yes of its own."
