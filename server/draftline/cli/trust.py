"""`draftline trust` and `draftline grants`: what the user has said yes to in this folder."""

from pathlib import Path

import click

from draftline import grants as remembered
from draftline.cli.screen import harmless
from draftline.errors import DraftlineError
from draftline.settings import untrusted_keys


@click.command()
def trust() -> None:
    """Use the API keys in this folder's .env. Nothing else in that file is ever read."""
    project = Path.cwd().resolve()
    if keys := untrusted_keys(project):
        remembered.grant(project, "dotenv", ".env")
        click.echo(
            f"Now using {', '.join(keys)} from {project / '.env'}. `draftline grants` can revoke this."
        )
    else:
        click.echo(f"{project / '.env'} has no provider key that is not already in use.")


@click.command()
@click.option("--revoke", type=int, metavar="ID", help="Forget this approval.")
def grants(revoke: int | None) -> None:
    """List the approvals that are remembered for this folder."""
    project = Path.cwd().resolve()
    if revoke is not None and not remembered.revoke(project, revoke):
        raise DraftlineError(f"This folder has no approval {revoke}. `draftline grants` lists them.")
    for grant in (found := remembered.grants(project)):
        click.echo(f"{grant.id}  {grant.kind}  {harmless(grant.subject)}")
    if not found:
        click.echo("No approval is remembered for this folder.", err=True)
