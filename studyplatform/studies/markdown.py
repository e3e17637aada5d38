"""Researchers' Markdown as safe HTML."""

from functools import lru_cache

import nh3
from django.utils.safestring import SafeString
from markdown_it import MarkdownIt


@lru_cache(maxsize=512)
def render_markdown(text: str) -> SafeString:
    """Raw HTML stays text. Images are left out: a third party's would learn who takes part."""
    html = MarkdownIt("js-default").disable("image").render(text)
    return SafeString(nh3.clean(html, url_schemes={"https", "http", "mailto"}))
