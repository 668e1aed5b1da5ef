"""Running one tool call. Whatever goes wrong becomes a short result for the model."""

import asyncio
import logging
from dataclasses import replace

from draftline.agent.context import FRAMING, clip
from draftline.agent.events import Called, Output, Result
from draftline.agent.turn import Turn
from draftline.errors import DraftlineError
from draftline.models.protocol import ToolCall
from draftline.tools.edit_file import edit_file
from draftline.tools.execute_code import execute_code
from draftline.tools.list_files import list_files
from draftline.tools.lookup import lookup
from draftline.tools.move_file import move_file
from draftline.tools.read_file import read_file
from draftline.tools.run_command import run_command
from draftline.tools.search import search
from draftline.tools.tool import Tool
from draftline.tools.write_file import write_file

TOOLS = (read_file, list_files, search, lookup, edit_file, write_file, move_file, run_command, execute_code)


def tool_for(turn: Turn, call: ToolCall) -> Tool | None:
    return next((tool for tool in turn.tools if tool.spec.name == call.name), None)


async def run_call(turn: Turn, call: ToolCall) -> Result:
    turn.emit(Called(call))
    result = Result(call.id, "Stopped by the user.", failed=True)
    try:
        result = Result(call.id, clip(await _run(turn, call), turn.context.room + FRAMING))
    except DraftlineError as error:
        result = Result(call.id, f"Error: {clip(str(error), turn.context.room)}", failed=True)
    except Exception as error:
        logging.getLogger(__name__).exception("%s failed", call.name)
        result = Result(call.id, f"Error: {clip(repr(error), 500)}", failed=True)
    finally:
        turn.emit(result)
    return result


async def _run(turn: Turn, call: ToolCall) -> str:
    if not (tool := tool_for(turn, call)):
        why = "This turn is read-only. " * turn.ask.read_only
        names = ", ".join(tool.spec.name for tool in turn.tools)
        raise DraftlineError(f"There is no tool {call.name}. {why}Use one of: {names}.")
    if call.fault:
        raise DraftlineError(call.fault)
    await asyncio.sleep(0)  # A reply may hold many calls, and the editor must get a word in between.
    async with turn.accepting:
        pass  # Work on the text as the accept leaves it.
    context = replace(turn.context, show=lambda text: turn.emit(Output(call.id, text)))
    return await tool.run(context, call.arguments) or "(no output)"
