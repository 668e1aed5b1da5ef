"""`draftline serve`."""

import asyncio
import gc
import os

import click


@click.command()
@click.option("--stdio", is_flag=True, expose_value=False, hidden=True)  # some clients always pass it
def serve() -> None:
    """Run the language server on stdin and stdout."""
    gc.disable()  # Imports make no garbage; the server turns it on again after them.
    from draftline.lsp.server import serve as run

    async def until_exit() -> None:
        # Everything is closed by now; a thread still in a download or a search must not hold us.
        os._exit(await run())

    asyncio.run(until_exit())
