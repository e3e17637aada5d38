"""The participant's path from the recruiter and back, and the places where it could lose them."""

import pytest

from studyplatform.participation.models import Event, Participant, Response
from studyplatform.studies.models import Study
from studyplatform.studies.publishing import STATES, publish, set_state
from tests.browser.participant.taker import CLIP_PAGE
from tests.studyplatform import sample
from tests.studyplatform.visitor import Visitor

pytestmark = pytest.mark.every_browser
PROLIFIC = "https://app.prolific.com/submissions/complete?cc="


def saved():
    return [response.answer for response in Response.objects.order_by("id")]


def code_and_link(person):
    return person.all("#completion-code") + person.all("a.button[rel]", "href")


def ask_for_writing_and_a_choice(document):
    item = sample.item_examples()["choice"] | {"ask_confidence": False, "shuffle_options": False}
    sample.only(document, item, sample.item_examples()["text"], kind="training")


def test_a_finisher_is_told_to_hand_in_the_code_and_gets_it_as_corrected(arrive, document, draft):
    person = arrive().go_to_page(CLIP_PAGE)
    person.wait_for_video("video.ended")
    person.go()
    for _ in range(2):
        person.choose("2", "Left", "Very").go().choose("Right").go()
    document["recruitment"]["codes"]["completed"] = "MENDED"
    publish(draft())
    for question in (1, 2):
        person.tab.click(f"#id_rating-{question}_{question}")
    person.go().see("You must now press the button below").check("finished")

    assert code_and_link(person) == ["MENDED", f"{PROLIFIC}MENDED"]
    assert person.all("a.button") == ["Send the code to Prolific"]
    assert "return" not in person.text.lower()
    assert (saved()[4]["action"], saved()[-1]) == (
        "secret_left",
        {"secret_useful": 2, "secret_clear": 3},
    )
    for kind in ("shown", "answered"):
        logged = Event.objects.filter(kind=kind).values_list("trial__position", flat=True)
        assert list(logged) == list(range(1, 10))


def test_those_who_find_no_place_are_told_to_return_the_study(arrive, document):
    for condition in document["conditions"]:
        condition["quota"] = 1
    person = arrive(phone=True)
    link = person.url
    for letter in "ab":
        Visitor(f"/s/tiny/?PROLIFIC_PID={letter * 24}").start().finish()
    person.go("Start").see("All places").see("Please return the study on Prolific").check("full")
    for verb, text in (("pause", "is paused"), ("close", "is not open")):
        set_state(Study.objects.get(), STATES[verb])
        person.open(link).see(text).see("Please return the study on Prolific")
        assert person.text.lower().count("return") == 1


def test_a_second_tab_is_told_which_answer_stands_and_its_refusal_is_honoured(arrive, visit):
    first = arrive().go_to_page(1)
    refusing = visit(first.url, phone=True)
    first.choose("Yes").go().go().see("Try 1 of 2")
    second = visit(first.url, phone=True)
    first.choose("Wrong").go()

    second.choose("Right").go().see("The first answer stands").check("second-tab")
    assert second.all("[data-standing] li") == ["Which? Wrong"]
    assert "That was not right" not in second.text

    refusing.choose("No, I do not").go().see("Please return the study").check("no-consent")
    assert code_and_link(refusing) == ["DECLINED2", f"{PROLIFIC}DECLINED2"]
    assert refusing.text.lower().count("return") == 1
    first.choose("Right").go().see("You have chosen not to take part")
    assert saved() == [{"consent": "agreed"}, {"consent": "declined"}]


def test_a_clip_that_hangs_says_so_and_plays_on_a_retry(arrive, network, document):
    sample.phase_of(document, "training")["must_watch"] = True
    network.fate = lambda _, path: "hang" if path.endswith("clip.mp4") else None
    person = arrive(phone=True, autoplay=False).go_to_page(CLIP_PAGE)
    person.press("Play")
    person.see("Loading…").see("The video is not loading").check("clip-hangs")
    assert "Pause" not in person.text
    network.mend()
    person.press("Try the video again")
    person.wait_for_video("video.ended")
    assert "not loading" not in person.text
    person.go().see(f"Page {CLIP_PAGE + 1} of")
    assert Response.objects.order_by("id").last().watched
    assert Event.objects.filter(kind="media_error").first().detail == "The clip stopped loading."


def test_a_slow_save_and_a_cut_after_it_are_explained_and_lose_nothing(arrive, network):
    person = arrive(phone=True).go_to_page(1).choose("Yes")
    network.fate = lambda method, _: "hang" if method == "POST" else None
    person.press("Continue")
    person.see("Saving your answer").see("has not been saved yet").check("slow-save")

    network.fate = lambda method, _: "cut" if method == "GET" else None
    person.press("Try again")
    person.see("Your answer is saved, but").check("cut-after-save")
    assert saved() == [{"consent": "agreed"}]
    network.mend()
    person.see("Page 2 of").settle().go().see("Page 3 of")


def test_unsent_answers_survive_a_reload_withdraw_and_back_after_a_refusal(arrive, document):
    ask_for_writing_and_a_choice(document)
    person = arrive().go("Start")
    person.write("So")
    person.go().see("Choose an answer.").choose("Pear")

    def leave_and_come_back(way_back):
        person.go("Withdraw from the study").see("Withdraw and erase")
        way_back()

    for mishap in (
        lambda: leave_and_come_back(person.tab.back),
        person.tab.reload,
        lambda: leave_and_come_back(lambda: person.go("No, go back")),
    ):
        mishap()
        person.see("Page 1 of 2").settle()
        person.wait("() => document.querySelector('textarea').value === 'So'")
        assert person.all(":checked", "value") == ["2"]
    person.go().see("Page 2 of 2")
    assert '"So"' not in person.tab.run("() => Object.values(sessionStorage).join()")
    assert saved() == [{"choice": "Pear", "reason": "So"}]


def test_the_last_try_is_announced_and_a_mistyped_withdrawal_link_is_explained(arrive):
    person = arrive(phone=True).go_to_page(3)
    assert "last try" not in person.text
    person.choose("Wrong").go().see("This is your last try").check("last-try")
    person.choose("Wrong").go().see("The study ends here").check("screened-out")

    (link,) = person.all(".keep a", "href")
    person.open(link.replace("/p/", "/p/x")).see("Nothing has been erased").check("wrong-link")
    person.tab.run("() => sessionStorage.setItem('left by the run', '[]')")
    person.go("Go to your own page").go("Withdraw and erase").see("You have withdrawn")
    person.wait("() => !sessionStorage.length")
    assert saved() == []


def test_the_screen_and_a_clip_are_tested_before_a_place_is_taken(
    arrive, document, launch, network
):
    document["recruitment"] |= {"min_screen_width": 4000, "needs_video": True}
    document["recruitment"]["codes"]["incompatible_device"] = "DEVICE5"
    network.fate = lambda _, path: 404 if path.endswith("test-clip.mp4") else None
    person = arrive(phone=True).check("device-needs").go("Start").check("incompatible")
    width = person.tab.run("() => screen.width")
    assert person.all("[data-problems] p") == [
        f"Your screen is {width} pixels wide, and the study needs 4000.",
        "The test clip did not play in this browser.",
    ]
    assert code_and_link(person) == ["DEVICE5", f"{PROLIFIC}DEVICE5"]
    assert not Participant.objects.exists()

    network.mend()
    document["recruitment"]["min_screen_width"] = width
    launch()
    person.go("Check again").go("Start").see("Page 1 of")
