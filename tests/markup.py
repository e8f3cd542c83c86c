"""Text that would show if anything took it for HTML, Markdown, a template or SQL."""

MARKUP = """</article><img src="missing.png" class="planted">[a](b) {{ 7*7 }} {x} '&amp;"""
