"""`stoplog checkpoint`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option, Typer

from stoplog.cli.options import Jobs, JsonOption, private_key
from stoplog.cli.printing import Progress, announce, say
from stoplog.text.display import counted

commands = Typer()


@commands.command()
def checkpoint(
    archive: Annotated[Path, Argument(metavar="ARCHIVE", help="An export of all sessions.")],
    key: Annotated[
        Path, Option(envvar="STOPLOG_CHECKPOINT_KEY", metavar="FILE", help="From `stoplog approvals keygen`.")
    ],
    timestamp_url: Annotated[
        str | None, Option(envvar="STOPLOG_TIMESTAMP_URL", metavar="URL", help="An RFC 3161 service, to countersign.")
    ] = None,
    jobs: Jobs = None,
    json: JsonOption = False,
) -> None:
    """Audit an archive, and sign the list of its sessions that have changed, so that an auditor can miss none."""
    from stoplog.history.checkpoints.making import NotSigned, write_checkpoint
    from stoplog.history.log.parallel import cores

    try:
        with Progress("Audited") as progress:
            written = write_checkpoint(archive, private_key(key), timestamp_url, jobs or cores(), progress)
    except NotSigned as fault:
        say(f"No checkpoint was written, because {archive} does not audit. {fault}")
        raise Exit(1) from None
    announce(json, written, f"Signed {counted(written.sessions, 'changed session')} in {written.file}.")
