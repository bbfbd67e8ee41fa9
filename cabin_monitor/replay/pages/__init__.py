"""The HTML pages. Each is one file that needs no network and no script."""

from typing import Any

import jinja2


def render_page(name: str, **content: Any) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__name__, ""),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["clock"] = _clock
    return environment.get_template(f"{name}.html.jinja").render(content)


def _clock(time_s: float, decimals: int = 1) -> str:
    minutes, rest = divmod(round(time_s, decimals), 60)
    hours, minutes = divmod(int(minutes), 60)
    within_minute = f"{rest:0{3 + decimals if decimals else 2}.{decimals}f}"
    return f"{hours}:{minutes:02}:{within_minute}" if hours else f"{minutes}:{within_minute}"
