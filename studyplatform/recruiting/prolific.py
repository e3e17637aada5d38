"""A client of Prolific's API. It follows the documentation, and has not met the live service."""

import re
from collections.abc import Iterator, Sequence
from itertools import count
from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator, BaseModel, BeforeValidator, Field, ValidationError
from tenacity import Retrying, retry_if_result, stop_after_attempt, wait_exponential

from studyplatform.recruiting.money import in_units
from studyplatform.recruiting.outbound import NoAnswer, NotDone, Reply, call, service_address

BASE = "https://api.prolific.com/api/v1"
ID_PATTERN = r"[0-9a-f]{24}"
PAGE_SIZE, MAX_APPROVALS, MAX_BONUSES = 200, 1000, 200
TRIES, FIRST_WAIT_S = 4, 0.5
TIMED_OUT, NOT_FOUND, TOO_MANY = 408, 404, 429
Shape = TypeVar("Shape", bound=BaseModel)


def plain(words: str) -> str:
    """A status or a heading in lower case. Prolific parts words by spaces, `-` or `_`."""
    return " ".join(re.split(r"[\s_-]+", words.strip().lower()))


Id = Annotated[str, Field(pattern=r"^[A-Za-z0-9-]{1,64}$")]
State = Annotated[str, Field(max_length=30), AfterValidator(plain)]
Cents = Annotated[int, BeforeValidator(lambda n: round(n) if isinstance(n, float) else n)]


class Titled(BaseModel):
    id: Id
    title: str = ""


class Balance(BaseModel):
    currency_code: Annotated[str, Field(max_length=3)]
    available_balance: Cents


class Code(BaseModel):
    code: str | None = None


class RemoteStudy(BaseModel):
    id: Annotated[str, Field(pattern=f"^{ID_PATTERN}$")]
    status: State
    reward: Cents
    total_available_places: int
    external_study_url: str
    project: str | None = None
    completion_codes: list[Code] = []


class RemoteSubmission(BaseModel):
    """A row of a study's list. Its other fields, among them an IP address, are dropped."""

    id: Id
    participant_id: Id
    status: State
    study_code: str | None = None
    return_requested: Any = None


class Bonuses(BaseModel):
    bonus_payments: list[Cents]


class Cost(BaseModel):
    total_cost: Cents


class Order(BaseModel):
    """Bonuses that are set up, and not paid until `pay` is called."""

    id: Id
    amount: Cents
    total_amount: Cents


class Prolific:
    """Every method raises `NotDone` or `NoAnswer` if it fails."""

    def __init__(self, token: str) -> None:
        self._token = token

    def check_token(self) -> None:
        self._send("GET", "/users/me/")

    def workspaces(self) -> list[Titled]:
        return list(self._by_offset("/workspaces/"))

    def projects(self, workspace: str) -> list[Titled]:
        return list(self._by_offset(f"/workspaces/{workspace}/projects/"))

    def balance(self, workspace: str) -> Balance:
        return _read(Balance, self._send("GET", f"/workspaces/{workspace}/balance/"))

    def cost(self, reward_cents: int, places: int) -> int:
        """The price of a study in cents, with fees and VAT."""
        asked = {"reward": reward_cents, "total_available_places": places}
        return _read(Cost, self._send("POST", "/study-cost-calculator/", json=asked)).total_cost

    def create_study(self, fields: dict[str, Any]) -> RemoteStudy:
        return _read(RemoteStudy, self._send("POST", "/studies/", json=fields))

    def study(self, study: str) -> RemoteStudy:
        return _read(RemoteStudy, self._send("GET", f"/studies/{study}/"))

    def set_places(self, study: str, places: int) -> RemoteStudy:
        total = {"total_available_places": places}
        return _read(RemoteStudy, self._send("PATCH", f"/studies/{study}/", json=total))

    def delete_study(self, study: str) -> None:
        self._send("DELETE", f"/studies/{study}/")

    def transition(self, study: str, action: str) -> RemoteStudy:
        body = self._send("POST", f"/studies/{study}/transition/", json={"action": action})
        return _read(RemoteStudy, body)

    def submissions(self, study: str) -> Iterator[RemoteSubmission]:
        asked = {"study": study, "ordering": "started_at", "page_size": PAGE_SIZE}
        for page in count(1):
            rows, has_more = _page(
                self._send("GET", "/submissions/", params=asked | {"page": page})
            )
            yield from (_read(RemoteSubmission, row) for row in rows)
            if not has_more:
                return

    def bonuses_paid(self, submission: str) -> list[int]:
        return _read(Bonuses, self._send("GET", f"/submissions/{submission}/")).bonus_payments

    def approve(self, submissions: Sequence[str]) -> None:
        """Ask for up to `MAX_APPROVALS` approvals. Prolific does them later, and each once."""
        self._send("POST", "/submissions/bulk-approve/", json={"submission_ids": submissions})

    def request_return(self, submission: str, reason: str) -> None:
        reasons = {"request_return_reasons": [reason]}
        self._send("POST", f"/submissions/{submission}/request-return/", json=reasons)

    def set_up_bonuses(self, study: str, cents: dict[str, int]) -> Order:
        """Price up to `MAX_BONUSES` bonuses, given by submission. This pays nothing."""
        lines = "\n".join(f"{submission},{in_units(own)}" for submission, own in cents.items())
        asked = {"study_id": study, "csv_bonuses": lines}
        order = _read(Order, self._send("POST", "/submissions/bonus-payments/", json=asked))
        if order.amount != sum(cents.values()):
            raise NotDone(
                f"Prolific read bonuses of {in_units(sum(cents.values()))} as "
                f"{in_units(order.amount)}, so they were not paid."
            )
        return order

    def pay(self, order: str) -> None:
        """Pay an order. This is sent once only: Prolific would pay the same order again."""
        self._send("POST", f"/bulk-bonus-payments/{order}/pay/", tries=1)

    def _by_offset(self, path: str) -> Iterator[Titled]:
        offset, has_more = 0, True
        while has_more:
            asked = {"limit": PAGE_SIZE, "offset": offset}
            rows, has_more = _page(self._send("GET", path, params=asked))
            yield from (_read(Titled, row) for row in rows)
            offset += len(rows)

    def _send(self, method: str, path: str, tries: int = TRIES, **options: Any) -> Any:
        def is_worth_repeating(reply: Reply) -> bool:
            return reply.status == TOO_MANY or (method == "GET" and reply.status >= 500)

        reply = Retrying(
            retry=retry_if_result(is_worth_repeating),
            stop=stop_after_attempt(tries),
            wait=wait_exponential(FIRST_WAIT_S),
            retry_error_callback=lambda state: state.outcome and state.outcome.result(),
        )(
            call,
            "Prolific",
            method,
            service_address(BASE + path),
            headers={"Authorization": f"Token {self._token}"},
            **options,
        )
        if reply.status >= 300:
            raise self._failure(reply)
        return reply.json()

    def _failure(self, reply: Reply) -> Exception:
        if reply.status == 401:
            return NotDone("Prolific does not accept the token. Enter a new one.", status=401)
        if reply.status == TOO_MANY:
            return NotDone("Prolific is busy. Try again in a minute.", is_passing=True)
        if not 400 <= reply.status < 500 or reply.status == TIMED_OUT:
            return NoAnswer(f"Prolific failed with status {reply.status}.")
        said = " ".join(_reasons(reply.json()).replace(self._token, "(the token)").split())
        said = said.replace("\0", "")[:500].rstrip(".") or f"status {reply.status}"
        return NotDone(f"Prolific refused: {said}.", status=reply.status)


def _read(shape: type[Shape], body: Any) -> Shape:
    try:
        return shape.model_validate(body)
    except ValidationError as error:
        where = ", ".join(".".join(map(str, one["loc"])) or "all" for one in error.errors())
        raise NoAnswer(f"Prolific's answer is not as documented ({where}).") from None


def _page(body: Any) -> tuple[list[Any], bool]:
    """A page's rows, and whether more follow. The link to them is not used: it gets no token."""
    try:
        return list(body["results"]), bool(body["results"] and body["_links"]["next"]["href"])
    except (KeyError, TypeError):
        raise NoAnswer("Prolific's answer is not a list, as it should be.") from None


def _reasons(body: Any) -> str:
    """The words of an error, in either of the two forms that Prolific gives."""
    error = body.get("error", body) if isinstance(body, dict) else None
    if not isinstance(error, dict):
        return ""
    return _text(error.get("detail") or error.get("title") or error.get("message") or "")


def _text(detail: Any) -> str:
    if isinstance(detail, dict):
        return "; ".join(f"{name}: {_text(part)}" for name, part in detail.items())
    return " ".join(map(_text, detail)) if isinstance(detail, list) else str(detail)
