"""What people, programs and networks do to a page, and what the data then holds."""

import pytest

from studyplatform.participation.models import Event, Response
from tests.browser.participant.taker import CLIP_PAGE, KeyboardTaker
from tests.studyplatform import sample

# A headless browser's tabs are never hidden, so the page is told that it is.
SET_HIDDEN = """(hidden) => {
    Object.defineProperty(document, "hidden", { value: hidden, configurable: true });
    document.dispatchEvent(new Event("visibilitychange"));
    return performance.now();
}"""
HIDE_ON_PLAY = f"""() => document.querySelector("video")
    .addEventListener("play", () => (window.hiddenAt = ({SET_HIDDEN})(true)))"""
# As an iPhone that is saving power does. These browsers always let a muted clip start.
REFUSE_AUTOPLAY = """
const play = HTMLMediaElement.prototype.play;
HTMLMediaElement.prototype.play = function () {
  if (window.event?.type === "click") return play.call(this);
  this.dataset.refused = "yes";
  return Promise.reject(new DOMException("Not without a tap.", "NotAllowedError"));
};
"""
AGREED = [{"consent": "agreed"}]


def saved():
    return [response.answer for response in Response.objects.order_by("id")]


@pytest.fixture
def two_clips(document):
    """Make it a study of two clips that must be watched."""
    item = {"type": "text", "scenario": sample.SCENARIOS[0]}
    sample.only(document, *(item | {"key": k} for k in "ab"), kind="training", must_watch=True)


def test_reload_back_and_a_double_click_lose_and_repeat_nothing(arrive):
    person = arrive().go("Start", count=2).choose("Yes").go(count=2)
    for move in (person.tab.reload, person.tab.back, person.tab.forward):
        move()
        person.see("Page 2 of").settle()
    assert saved() == AGREED


@pytest.mark.parametrize("fate", ["cut", "cut reply", 502, 302])
def test_an_answer_survives_a_dropped_connection(arrive, network, fate):
    person = arrive().go_to_page(1).choose("Yes")
    network.fate = lambda *_: fate
    person.press("Continue")
    assert person.see("has not been saved yet").all(":checked", "value") == ["1"]
    network.mend()
    assert "another tab" not in person.see("Page 2 of").text
    assert saved() == AGREED


def test_an_answer_that_a_proxy_refuses_stays_on_the_page(arrive, network):
    person = arrive().go_to_page(1).choose("Yes")
    network.fate = lambda *_: 413
    person.press("Continue")
    person.see("send it again")
    network.mend()
    person.go().see("Page 2 of")
    assert saved() == AGREED


def test_a_missing_answer_is_explained_and_each_page_takes_the_focus(arrive):
    person = arrive(KeyboardTaker, phone=True).go_to_page(3)
    assert person.tab.run("() => document.activeElement.tagName") == "H1"
    person.go().see("Choose an answer.").check("missing-answer")
    assert person.tab.run("() => document.activeElement.role") == "alert"
    assert person.tab.run("() => document.title").startswith("Error:")


def test_stepping_replaying_and_a_hidden_tab_work_and_are_logged(arrive):
    person = arrive(autoplay=False).go_to_page(CLIP_PAGE)
    person.wait_for_video("video.readyState >= 1")
    for button, ms in [("forward", 200), ("forward", 400), ("forward", 600), ("back", 400)]:
        person.press(f"Step {button}")
        person.wait_for_video(f"!video.seeking && Math.abs(video.currentTime * 1e3 - {ms}) < 20")
    person.press("Play")
    person.wait_for_video("video.ended")
    person.tab.run(HIDE_ON_PLAY)
    person.press("Replay")
    since = person.wait("() => document.querySelector('video').paused && window.hiddenAt")
    person.wait(f"() => performance.now() > {since + 900}")
    hidden_ms = person.tab.run(SET_HIDDEN, False) - since
    person.press("Read a description")
    person.wait("() => document.querySelector('[name=excused]').value === '1'")
    person.go()

    events = Event.objects.filter(trial__position=CLIP_PAGE)
    assert [event.kind for event in events] == [
        "shown", *["step"] * 4, "play", "ended", "replay", "play", "pause", "hidden",
        "alternative", "answered",
    ]  # fmt: skip
    assert [event.value_ms for event in events[1:5]] == [200, 400, 600, 400]
    assert events.get(kind="hidden").value_ms == pytest.approx(hidden_ms, abs=500)
    assert events.get(kind="shown").page_ms < since - 900  # Its clock began with it, not the run.


def test_a_clip_that_fails_is_logged_can_be_retried_and_traps_nobody(arrive, network, two_clips):
    network.fate = lambda _, path: 500 if path.endswith("clip.mp4") else None
    person = arrive().go("Start").see("The video could not be played.")
    person.press("See the video as still pictures")
    person.wait("() => document.querySelector('[data-alternative=filmstrip] img').naturalWidth")
    person.check("clip-fails").go().see("Page 2 of").see("The video could not be played.")
    network.mend()
    person.press("Try the video again")
    person.wait_for_video("video.ended")
    person.go().see("DONE1")
    assert Event.objects.filter(kind="media_error").count() == 2


def test_a_clip_must_be_watched_unless_its_description_is_read(arrive, two_clips):
    person = arrive(KeyboardTaker, autoplay=False).go("Start")
    person.press("Continue")
    person.see("or read its description").press("Read a description")
    person.wait("() => !document.body.innerText.includes('or read its description')")
    person.turn(person.tab.reload).go().see("Page 2 of")


def test_a_clip_that_may_not_start_by_itself_plays_inline_at_a_tap(arrive, network, two_clips):
    network.prelude = REFUSE_AUTOPLAY
    person = arrive().go("Start")
    person.wait_for_video("video.dataset.refused")
    person.wait_for_video("video.paused && video.muted && video.hasAttribute('playsinline')")
    person.press("Play")
    person.wait_for_video("video.ended")

    person.wait_for_video("(video.loop = true) && !!(window.left = video)")
    person.press("Replay")
    person.go().see("Page 2 of")
    assert person.tab.run("() => [left.paused, left.readyState]") == [True, 0]


def test_the_pages_work_without_scripts_and_back_shows_a_refused_one(arrive, network):
    network.fate = lambda _, path: 404 if path.endswith(".js") else None
    person = arrive(has_scripts=False).go_to_page(3).go().see("Choose an answer.")
    person.go("Withdraw from the study").tab.back()
    person.see("Page 3 of").choose("Right").go().see(f"Page {CLIP_PAGE} of")
    assert person.all("video", "controls") == [True]


def test_pasting_and_scripted_answers_are_logged_but_honest_work_is_not(arrive, document):
    document["recruitment"]["record_quality_signs"] = True
    examples = sample.item_examples()
    writing = examples["choice"] | {"ask_confidence": False}
    pages = (writing | {"key": key} for key in ("honest", "pasted", "set", "clicked"))
    sample.only(document, examples["consent"], *pages, kind="training")
    person = arrive(phone=True).go("Start").see("whether you paste text").check("what-is-recorded")

    person.choose("Yes").go().choose("Pear").write("Mine")
    for key in "axv":
        person.tab.key(f"Control+{key}")
    person.turn(person.tab.reload).go().choose("Pear")

    person.tab.run("() => getSelection().selectAllChildren(document.querySelector('h1'))")
    person.tab.key("Control+c")
    person.write("")
    person.tab.key("Control+v")
    person.go().choose("Pear")

    person.tab.run("() => { document.querySelector('textarea').value = 'Made up' }")
    person.go().write("So")
    person.tab.run("() => document.querySelector('[type=radio]').click()")
    person.go().see("DONE1")

    signs = Event.objects.filter(kind__in=["paste", "automation"])
    assert list(signs.exclude(detail="webdriver").values_list("trial__item", "detail")) == [
        ("pasted", "12 characters"),
        ("set", "scripted answer"),
        ("clicked", "scripted answer"),
    ]
    driven = signs.filter(detail="webdriver").values_list("trial__position", flat=True)
    assert set(driven) == {2, 3, 4, 5}
    assert [answer["reason"] for answer in saved()[1:3]] == ["Mine", "A tiny study"]
