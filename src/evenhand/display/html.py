"""A page as one HTML file, which loads nothing from anywhere."""

import html

import jinja2
from markupsafe import Markup

from evenhand.display.blocks import Page, Scatter
from evenhand.messages import percent


def _plot(block: Scatter) -> Markup:
    from evenhand.display.plots import scatter_svg  # matplotlib is slow to import

    return Markup(scatter_svg(block))  # matplotlib has escaped the text in it


def to_html(page: Page) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("evenhand.display"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        plot=_plot,
        percent=percent,
        kind=lambda block: type(block).__name__,
        position=lambda share: f"{100 * share:.2f}%",
    )
    return environment.get_template("page.html").render(page=page)


def to_notebook_html(page: Page) -> str:
    """In a frame, so that the page's styles and the notebook's leave each other alone."""
    return (
        f'<iframe sandbox title="{html.escape(page.title)}" srcdoc="{html.escape(to_html(page))}" '
        'style="width:100%;height:44rem;border:0"></iframe>'
    )
