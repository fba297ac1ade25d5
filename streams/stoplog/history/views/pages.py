"""Reports as single HTML files, with no script and nothing loaded from elsewhere."""

import jinja2

from stoplog.history.views.showing import masked, shown


def rendered(template: str, **values: object) -> str:
    """`template` is a path below `history`."""
    pages = jinja2.Environment(loader=jinja2.PackageLoader("stoplog.history", ""), autoescape=True, trim_blocks=True)
    pages.finalize = lambda value: masked(value) if type(value) is str else value
    pages.filters |= {"shown": shown, "number": "{:,}".format}
    return pages.get_template(template).render(**values)
