"""A Prolific and a SONA on loopback, which behave as their documentation says.

A test plays the participants through `accept`, `hand_in` and `end`. What Prolific does "later"
waits for `settle` unless `is_prompt`. `fail` makes the next matching calls go wrong.
"""

import json
import math
import re
import threading
from collections import defaultdict
from contextlib import contextmanager, suppress
from decimal import Decimal
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from urllib.parse import parse_qsl, urlsplit

TOKEN, CREDIT_TOKEN = "fake-prolific-token-4f9c2a7e", "fakecredittoken77"
WORKSPACE, PROJECT = "c0" * 12, "d0" * 12
REQUIRED = (
    "name", "description", "external_study_url", "total_available_places", "reward",
    "estimated_completion_time", "prolific_id_option", "completion_codes",
)  # fmt: skip
CODE_TYPES = {
    "COMPLETED", "FAILED_ATTENTION_CHECK", "NO_CONSENT", "INCOMPATIBLE_DEVICE", "FOLLOW_UP_STUDY",
    "GIVE_BONUS", "SCREENED_IN", "SCREENED_OUT", "FIXED_SCREENOUT", "OTHER",
}  # fmt: skip
TRANSITIONS = {
    "PUBLISH": (["UNPUBLISHED"], "PUBLISHING"),
    "PAUSE": (["ACTIVE"], "PAUSED"),
    "START": (["PAUSED", "AWAITING REVIEW"], "ACTIVE"),
    "STOP": (["ACTIVE", "PAUSED"], "COMPLETED"),
}
HOLDING = ("RESERVED", "ACTIVE", "AWAITING REVIEW", "APPROVED")
SONA_REPLY = (
    '<WebstudyCreditResponse xmlns="http://schemas.sona-systems.com/emsdotnet/2013/01/">'
    '<WebstudyCreditResult xmlns:a="http://schemas.datacontract.org/2004/07/emsdotnet">'
    "<a:Errors>{}</a:Errors><a:Result>{}</a:Result></WebstudyCreditResult></WebstudyCreditResponse>"
)


class Refused(Exception):
    def __init__(self, status, detail):
        self.status, self.detail = status, detail


def require(condition, detail, status=400):
    if not condition:
        raise Refused(status, detail)


def with_fees(cents):
    return cents + math.ceil(cents / 3)


class FakeProlific:
    def __init__(self, balance=100_000):
        self.url, self.balance, self.is_prompt, self.max_page_size = "", balance, True, 100
        self.studies, self.submissions, self.orders, self.calls = {}, {}, {}, []
        self.set_aside = defaultdict(int)
        """By study, the cents that have left the balance for places that are not paid yet."""
        self.credits = []
        self._later, self._faults, self._numbers = [], [], count(1)
        self._lock, self._paying = threading.RLock(), threading.Lock()

    # What participants and time do.

    def accept(self, study, person):
        """A new submission, whose `link` is the study's with its blanks filled in."""
        with self._lock:
            own, holders = self.studies[study], self._holders(study)
            assert own["status"] == "ACTIVE", own["status"]
            assert len(holders) < own["total_available_places"], "Prolific has no place."
            assert person not in [one["participant_id"] for one in holders]
            key, link = self._new_id("5b"), own["external_study_url"]
            for blank, value in {
                "PROLIFIC_PID": person,
                "STUDY_ID": study,
                "SESSION_ID": key,
            }.items():
                link = link.replace(f"{{{{%{blank}%}}}}", value)
            self.submissions[key] = {
                "id": key, "participant_id": person, "study_id": study, "status": "ACTIVE",
                "study_code": None, "return_requested": None, "bonus_payments": [], "link": link,
                "ip": "192.0.2.77",
            }  # fmt: skip
            return self.submissions[key]

    def hand_in(self, submission, code):
        with self._lock:
            assert submission["status"] == "ACTIVE"
            submission |= {"status": "AWAITING REVIEW", "study_code": code}
            study = self.studies[submission["study_id"]]
            codes = {one["code"]: one["actions"] for one in study["completion_codes"]}
            for action in codes.get(code, ()):
                if action["action"] == "AUTOMATICALLY_APPROVE":
                    self._approve(submission)
                elif action["action"] == "REQUEST_RETURN":
                    submission["return_requested"] = action["return_reason"]
            self._move_on(study)

    def end(self, submission, status):
        """As RETURNED, TIMED-OUT or REJECTED, which frees the place at once."""
        with self._lock:
            assert submission["status"] != "APPROVED"
            submission["status"] = status
            self._move_on(self.studies[submission["study_id"]])

    def settle(self):
        with self._lock:
            while self._later:
                self._later.pop(0)()

    def demographics(self, study):
        rows = [one for one in self.submissions.values() if one["study_id"] == study]
        lines = [
            f"{r['id']},{r['participant_id']},{r['status']},{r['study_code'] or ''},30"
            for r in rows
        ]
        return "\n".join(["Submission id,Participant id,Status,Completion code,Age", *lines])

    def fail(self, pattern, how, times=1, *, after=False):
        """Answer "METHOD /path" with a status, "drop" the line, or call a function and drop it.

        With `after`, the call has its effect first.
        """
        self._faults += [(pattern, how, after)] * times

    def lose_accepted(self):
        """What was accepted to be done later is never done."""
        self._later.clear()

    def recover(self):
        self._faults.clear()

    def count(self, pattern):
        return sum(bool(re.search(pattern, call)) for call in self.calls)

    # The API.

    def answer(self, method, url, headers, body):
        """The status and the body, or None to drop the connection."""
        parts = urlsplit(url)
        path, query = parts.path.removeprefix("/api/v1"), dict(parse_qsl(parts.query))
        call = f"{method} {path}"
        with self._lock:
            self.calls.append(call)
            fault = next((one for one in self._faults if re.search(one[0], call)), None)
            if fault:
                self._faults.remove(fault)
        if fault is None or fault[2]:
            reply = self._route(call, query | body, headers)
        if fault is None:
            return reply
        if isinstance(fault[1], int):
            return fault[1], {"message": "Failed", "detail": "It went wrong."}
        if callable(fault[1]):
            fault[1]()
        return None

    def _route(self, call, given, headers):
        if call.endswith("/services/SonaAPI.svc/WebstudyCredit"):
            return self._credit(given) if call.startswith("GET") else (405, "")
        is_payment = call.endswith("/pay/")
        if is_payment and not self._paying.acquire(blocking=False):
            return 429, {"message": "Too many requests", "detail": "Request was throttled."}
        try:
            require(headers.get("Authorization") == f"Token {TOKEN}", "Invalid token.", 401)
            for pattern, status, handle in self._routes():
                if found := re.fullmatch(pattern, call):
                    with self._lock:
                        reply = json.loads(json.dumps(handle(given, *found.groups())))
                        if self.is_prompt:
                            self.settle()
                    return status, reply
            raise Refused(404, "Not found.")
        except Refused as refused:
            error = {"status": refused.status, "error_code": 1, "title": "Error"}
            return refused.status, {"error": error | {"detail": refused.detail}}
        finally:
            if is_payment:
                self._paying.release()

    def _routes(self):
        def one(rows, key):
            require(key in rows, "Not found.", 404)
            return rows[key]

        def titled(key, title):
            return lambda given, *_: self._page([{"id": key, "title": title}], given)

        def study(handle):
            return lambda given, key: handle(one(self.studies, key), given)

        def submission(handle):
            return lambda given, key: handle(one(self.submissions, key), given)

        return [
            ("GET /users/me/", 200, lambda _: {"id": "e0" * 12}),
            ("GET /workspaces/", 200, titled(WORKSPACE, "Lab")),
            (f"GET /workspaces/{WORKSPACE}/projects/", 200, titled(PROJECT, "Explanations")),
            (f"GET /workspaces/{WORKSPACE}/balance/", 200, self._balance),
            ("POST /study-cost-calculator/", 200, lambda given: {"total_cost": self._cost(given)}),
            ("POST /studies/", 201, self._create),
            (r"GET /studies/(\w+)/", 200, study(lambda own, _: own)),
            (r"PATCH /studies/(\w+)/", 200, study(self._change)),
            (r"DELETE /studies/(\w+)/", 200, study(self._delete)),
            (r"POST /studies/(\w+)/transition/", 200, study(self._transition)),
            ("GET /submissions/", 200, self._list),
            ("POST /submissions/bulk-approve/", 200, self._bulk_approve),
            ("POST /submissions/bonus-payments/", 201, self._order),
            (r"GET /submissions/(\w+)/", 200, submission(self._detail)),
            (r"POST /submissions/(\w+)/request-return/", 200, submission(self._ask_return)),
            (
                r"POST /bulk-bonus-payments/(\w+)/pay/",
                202,
                lambda _, k: self._pay(one(self.orders, k)),
            ),
        ]

    def _balance(self, _):
        return {"currency_code": "GBP", "available_balance": self.balance}

    def _cost(self, study):
        return with_fees(study["reward"]) * study["total_available_places"]

    def _create(self, given):
        missing = {name: ["This field is required."] for name in REQUIRED if not given.get(name)}
        require(not missing, missing)
        minutes, codes = given["estimated_completion_time"], given["completion_codes"]
        require(given["reward"] * 60 >= 600 * minutes, {"reward": ["Below the minimum."]})
        least = 2 + 2 * minutes + 2 * math.sqrt(minutes)
        require(given.get("maximum_allowed_time", least) >= least, "The time limit is too short.")
        require(len({one["code"] for one in codes}) == len(codes), "Codes must be unique.")
        require({one["code_type"] for one in codes} <= CODE_TYPES, "No such type of code.")
        for action in (action for one in codes for action in one["actions"]):
            require(
                action["action"] != "REQUEST_RETURN" or action.get("return_reason"), "No reason."
            )
        devices = set(given.get("device_compatibility", ()))
        require(devices <= {"desktop", "tablet", "mobile"}, "No such device.")
        key = self._new_id("57")
        self.studies[key] = {"project": PROJECT} | given | {"id": key, "status": "UNPUBLISHED"}
        return self.studies[key]

    def _change(self, study, given):
        if study["status"] != "UNPUBLISHED":
            require(set(given) == {"total_available_places"}, "The study is published.")
            extra = self._cost(study | given) - self._cost(study)
            require(extra >= 0, "Places cannot be lowered.")
            self._charge(extra)
            self.set_aside[study["id"]] += extra
            if study["status"] in ("COMPLETED", "AWAITING REVIEW"):
                study["status"] = "ACTIVE"
        study |= given
        return study

    def _delete(self, study, _):
        require(study["status"] == "UNPUBLISHED", "Only drafts can be deleted.")
        return self.studies.pop(study["id"])

    def _transition(self, study, given):
        before, after = TRANSITIONS[given["action"]]
        require(study["status"] in before, f"Not allowed while {study['status']}.", 422)
        if given["action"] == "PUBLISH":
            self._charge(self._cost(study))
            self.set_aside[study["id"]] += self._cost(study)
            self._later.append(lambda: study.update(status="ACTIVE"))
        study["status"] = after
        self._move_on(study)
        return study

    def _move_on(self, study):
        """A full study awaits review and then completes. A completed one frees unused money."""
        statuses = [one["status"] for one in self._holders(study["id"])]
        is_done = len(statuses) >= study["total_available_places"] and "ACTIVE" not in statuses
        if is_done and study["status"] in ("ACTIVE", "AWAITING REVIEW"):
            study["status"] = "AWAITING REVIEW" if "AWAITING REVIEW" in statuses else "COMPLETED"
        if study["status"] == "COMPLETED":
            needed = with_fees(study["reward"]) * sum(one != "APPROVED" for one in statuses)
            self.balance += self.set_aside[study["id"]] - needed
            self.set_aside[study["id"]] = needed

    def _list(self, given):
        require(given.get("study") in self.studies, "No such study.", 404)
        names = ("id", "participant_id", "status", "study_code", "return_requested", "ip")
        rows = [one for one in self.submissions.values() if one["study_id"] == given["study"]]
        return self._page([{name: one[name] for name in names} for one in rows], given)

    def _page(self, rows, given):
        size = min(int(given.get("page_size", given.get("limit", 20))), self.max_page_size)
        start = int(given.get("offset", (int(given.get("page", 1)) - 1) * size))
        require(start == 0 or start < len(rows), "Invalid page.", 404)
        following = f"{self.url}/next" if start + size < len(rows) else None
        links = {"next": {"href": following}}
        return {
            "results": rows[start : start + size],
            "meta": {"count": len(rows)},
            "_links": links,
        }

    def _detail(self, submission, _):
        own = {name: submission[name] for name in ("id", "status", "study_id", "bonus_payments")}
        return own | {
            "participant": submission["participant_id"],
            "entered_code": submission["study_code"],
        }

    def _bulk_approve(self, given):
        rows = [self.submissions.get(key, {}) for key in given["submission_ids"]]
        require(0 < len(rows) <= 1000, "From 1 to 1,000 submissions.")
        can_be = all(one.get("status") in ("AWAITING REVIEW", "APPROVED") for one in rows)
        require(can_be, "A submission is not awaiting review.")
        self._later.append(lambda: [self._approve(one) for one in rows])
        return "The request to bulk approve has been made successfully."

    def _approve(self, submission):
        if submission["status"] == "AWAITING REVIEW":
            study = self.studies[submission["study_id"]]
            submission["status"] = "APPROVED"
            self.set_aside[study["id"]] -= with_fees(study["reward"])
            self._move_on(study)

    def _ask_return(self, submission, given):
        require(given.get("request_return_reasons"), "Give a reason.")
        submission["return_requested"] = given["request_return_reasons"][0]
        return {"id": submission["id"]}

    def _order(self, given):
        own = [one for one in self.submissions.values() if one["study_id"] == given["study_id"]]
        known = {one[name]: one for one in own for name in ("id", "participant_id")}
        lines = [line.split(",") for line in given["csv_bonuses"].splitlines()]
        require(0 < len(lines) <= 200, "From 1 to 200 bonuses.")
        require(all(who in known for who, _ in lines), "Someone took no part in the study.")
        key = self._new_id("b0")
        self.orders[key] = [(known[who], int(Decimal(amount) * 100)) for who, amount in lines]
        amount = sum(cents for _, cents in self.orders[key])
        total = with_fees(amount)
        return {
            "id": key,
            "amount": amount,
            "fees": total - amount,
            "vat": 0,
            "total_amount": total,
        }

    def _pay(self, order):
        """The same order pays again, as the real one does."""
        self._charge(with_fees(sum(cents for _, cents in order)))
        self._later.append(lambda: [one["bonus_payments"].append(cents) for one, cents in order])
        return "The request to pay has been accepted."

    def _credit(self, given):
        if given.get("credit_token") != CREDIT_TOKEN:
            return 200, SONA_REPLY.format(f"Invalid credit token {given.get('credit_token')}.", "")
        self.credits.append(given["survey_code"])
        return 200, SONA_REPLY.format("", "<a:credit_status>G</a:credit_status>")

    def _charge(self, cents):
        require(cents <= self.balance, "Insufficient funds.")
        self.balance -= cents

    def _holders(self, study):
        rows = self.submissions.values()
        return [one for one in rows if one["study_id"] == study and one["status"] in HOLDING]

    def _new_id(self, start):
        return f"{start}{next(self._numbers):022x}"


class _Handler(BaseHTTPRequestHandler):
    def handle_call(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        given = json.loads(body) if body else {}
        if reply := self.server.fake.answer(self.command, self.path, self.headers, given):
            status, value = reply
            is_xml = isinstance(value, str) and value.startswith("<")
            content = (value if is_xml else json.dumps(value)).encode()
            with suppress(OSError):
                self.send_response(status)
                self.send_header("Content-Length", str(len(content)))
                self.end_headers()
                self.wfile.write(content)

    do_GET = do_POST = do_PATCH = do_DELETE = handle_call

    def log_message(self, *_):
        pass


@contextmanager
def running_prolific():
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.fake = FakeProlific()
        server.fake.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield server.fake
        finally:
            server.shutdown()
