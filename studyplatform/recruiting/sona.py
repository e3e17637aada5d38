"""Grant credit in SONA from the server, so that no student sees the credit token."""

import re
from urllib.parse import parse_qsl, urlencode, urlsplit
from xml.etree import ElementTree

from studyplatform.recruiting.outbound import NoAnswer, NotDone, call, service_address
from studyplatform.studies.definition import Recruitment
from studyplatform.studies.outcomes import Outcome

SONA = "sona"
SERVICE = "/services/SonaAPI.svc/WebstudyCredit"
EITHER_PATH = re.compile(
    r"(.*?)/(webstudy_credit\.aspx|services/SonaAPI\.svc/WebstudyCredit)", re.I
)
NEEDED = ("experiment_id", "credit_token")
MAX_REPLY_BYTES = 100_000


def credit_address(recruitment: Recruitment, outcome: str) -> str:
    """The server-side address that grants credit for an outcome, but for the survey code.

    It is made from either of SONA's completion URLs. It is empty if the outcome has neither.
    """
    if recruitment.recruiter != SONA or outcome not in set(Outcome):
        return ""
    parts = urlsplit(recruitment.return_urls.get(Outcome(outcome), ""))
    given, path = dict(parse_qsl(parts.query)), EITHER_PATH.fullmatch(parts.path)
    if path is None or not all(name in given for name in NEEDED):
        return ""
    query = urlencode({name: given[name] for name in NEEDED})
    return parts._replace(path=path[1] + SERVICE, query=query, fragment="").geturl()


def grant_credit(address: str, survey_code: str) -> None:
    """Ask SONA once. Asking again is safe, since a sign-up has only one credit."""
    url = service_address(f"{address}&{urlencode({'survey_code': survey_code})}")
    reply = call("SONA", "GET", url)
    if reply.status != 200:
        raise NoAnswer(f"SONA failed with status {reply.status}.")
    try:
        root = ElementTree.fromstring(reply.content[:MAX_REPLY_BYTES])
    except ElementTree.ParseError:
        raise NoAnswer("SONA's answer is not XML, as it should be.") from None
    if (root.findtext(".//{*}credit_status") or "").strip() != "G":
        errors = " ".join(" ".join(one.itertext()) for one in root.iterfind(".//{*}Errors"))
        token = dict(parse_qsl(urlsplit(address).query))["credit_token"]
        said = " ".join(errors.replace(token, "(the token)").split())[:300].rstrip(".")
        raise NotDone(f"SONA refused: {said or 'it gave no reason'}.")
