import re
from collections.abc import Mapping
from urllib.parse import urlencode

from studyplatform.participation.recruiters.protocol import MissingId


class Prolific:
    label = "Prolific"
    link_query = "?PROLIFIC_PID={{%PROLIFIC_PID%}}"

    def identify(self, query: Mapping[str, object]) -> str | None:
        given = str(query.get("PROLIFIC_PID", "")).strip().lower()
        if not re.fullmatch(r"[0-9a-f]{24}", given):
            raise MissingId("This link has no Prolific ID. Please open the study from Prolific.")
        return given

    def return_url(self, code: str) -> str | None:
        return "https://app.prolific.com/submissions/complete?" + urlencode({"cc": code})
