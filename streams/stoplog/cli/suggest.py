"""`stoplog policy suggest`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from stoplog.cli.events import file_problems
from stoplog.cli.options import ArchiveOption, Since, Until, load_policy, period_of
from stoplog.cli.printing import Progress
from stoplog.cli.where import Where, located
from stoplog.host.files import InputError


@located
def suggest(
    where: Where,
    files: Annotated[list[Path] | None, Argument(metavar="[FILE]…", help="Events, transcripts or folders.")] = None,
    policy: Annotated[Path | None, Option(metavar="FILE", help="Propose changes to this policy.")] = None,
    since: Since = None,
    until: Until = None,
    archive: ArchiveOption = None,
) -> None:
    """Print a policy that fits what has happened, in the topics, an archive or files. It calls no model."""
    from stoplog.history.log.parallel import ticking
    from stoplog.history.log.source import Period
    from stoplog.history.suggesting import tuning
    from stoplog.history.suggesting.first_policy import first_policy
    from stoplog.history.suggesting.survey import Survey, judged_in, what_ran
    from stoplog.importers.transcripts import any_events

    if files and archive:
        raise InputError("Name files or --archive, not both.")
    period, loaded = period_of(since, until), load_policy(policy) if policy else None
    with file_problems() as problems:
        with Progress("Read") as progress:
            lines = any_events(files, problems.append) if files else None
            if policy and loaded:
                tried = tuning.tried_on_lines(loaded, lines) if lines else None
                tried = tried or tuning.tried_on_source(loaded, where.source(archive))
                text = tuning.tuned(policy, loaded, tuning.RuleRecords(ticking(tried, progress), period))
            else:
                ran = lines or what_ran(judged_in(where.source(archive)), period)
                text = first_policy(Survey(ticking(ran, progress), period if files else Period()))
        print(text, end="")
