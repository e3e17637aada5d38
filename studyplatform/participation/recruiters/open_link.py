from collections.abc import Mapping


class OpenLink:
    """Anyone with the link."""

    label = ""
    link_query = ""

    def identify(self, query: Mapping[str, object]) -> str | None:
        return None

    def return_url(self, code: str) -> str | None:
        return None
