"""Reports as single HTML files, with no script and nothing loaded from elsewhere."""

import jinja2

from stoplog.history.views.showing import shown


def rendered(template: str, **values: object) -> str:
    """`template` is a path below `history`."""
    pages = jinja2.Environment(loader=jinja2.PackageLoader("stoplog.history", ""), autoescape=True, trim_blocks=True)
    pages.filters |= {"shown": shown, "number": "{:,}".format}
    return pages.get_template(template).render(**values)
