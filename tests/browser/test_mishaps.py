"""What people and networks do to a page, and what the data then holds."""

import pytest
from playwright.sync_api import expect

from tests.browser.person import FIRST_CLIP_PAGE, KeyboardPerson, Person

# A headless browser's tabs are never hidden, so the page is told that it is.
SET_HIDDEN = """(hidden) => {
    Object.defineProperty(document, "hidden", { value: hidden, configurable: true });
    document.dispatchEvent(new Event("visibilitychange"));
    return performance.now();
}"""


@pytest.fixture(autouse=True)
def _close_windows(browser):
    yield
    for context in browser.contexts:
        context.close()


def answers(rows):
    return [(int(row["position"]), row["value"]) for row in rows]


def test_reload_back_and_a_double_click_lose_and_repeat_nothing(arrive, newest_rows):
    person = arrive()
    page = person.page
    with page.expect_navigation():
        person.button("Start").dblclick()
    person.pick_text("Yes")
    with page.expect_navigation():
        person.button("Continue").dblclick()
    for move in (page.reload, page.go_back, page.go_forward):
        move()
        person.expect_page(2)
    assert answers(newest_rows("responses")) == [(1, "agreed")]


def test_an_answer_from_a_stale_second_tab_changes_nothing(arrive, newest_rows):
    person = arrive().go_to_page(1)
    stale = Person(person.page.context.new_page())
    stale.page.goto(person.page.url)
    person.pick_text("Yes")
    person.go()
    stale.pick_text("No")
    stale.go().expect_page(2)
    assert answers(newest_rows("responses")) == [(1, "agreed")]


@pytest.mark.parametrize("lost", ["request", "reply"])
def test_an_answer_survives_a_dropped_connection(arrive, newest_rows, lost):
    person = arrive().go_to_page(1)
    is_down = True

    def network(route):
        if not is_down:
            return route.continue_()
        if lost == "reply":
            route.fetch(max_redirects=0)
        return route.abort()

    person.page.route(person.page.url, network)
    person.pick_text("Yes")
    person.press("Continue")
    expect(person.page.get_by_text("has not been saved yet")).to_be_visible()
    expect(person.page.locator("input[type=radio]").first).to_be_checked()
    is_down = False
    person.expect_page(2)
    assert answers(newest_rows("responses")) == [(1, "agreed")]


def test_a_missing_answer_and_a_wrong_one_are_explained_accessibly(arrive):
    person = arrive(KeyboardPerson).go_to_page(3).go()
    expect(person.page.locator(".error")).to_have_text("Choose an answer.")
    expect(person.page.get_by_role("alert")).to_be_focused()
    assert (person.accessibility_faults(), person.sideways_scroll_px()) == ([], 0)
    for heading in ("A quick check", "The study ends here"):
        person.pick_text("All of the cars")
        expect(person.go().page.locator("h1")).to_have_text(heading)
        assert (person.accessibility_faults(), person.sideways_scroll_px()) == ([], 0)


def test_stepping_replaying_and_a_hidden_tab_work_and_are_logged(arrive, newest_rows):
    person = arrive(reduced_motion="reduce").go_to_page(FIRST_CLIP_PAGE)
    marks = [int(ms) for ms in person.page.get_attribute(".player", "data-marks").split(",")]
    person.wait_for_video("video.readyState >= 2")
    for _ in marks:
        person.press("Step forward")
    person.press("Step back")
    person.wait_for_video(f"!video.seeking && Math.abs(video.currentTime*1e3 - {marks[-2]}) < 20")
    person.press("Play")
    person.wait_for_video("video.ended")
    person.press("Replay")
    person.wait_for_video("!video.paused && video.currentTime > 0.1 && !video.ended")

    since = person.page.evaluate(SET_HIDDEN, True)
    person.wait_for_video("video.paused")
    person.page.wait_for_timeout(1000)
    hidden_ms = person.page.evaluate(SET_HIDDEN, False) - since
    person.read_description()
    person.go()

    events = [e for e in newest_rows("events") if int(e["position"]) == FIRST_CLIP_PAGE]
    assert [event["kind"] for event in events] == [
        "shown", *["step"] * 7, "play", "ended", "replay", "play", "pause", "hidden",
        "alternative", "answered",
    ]  # fmt: skip
    assert [int(event["value_ms"]) for event in events[6:8]] == [marks[-1], marks[-2]]
    response = newest_rows("responses")[-1]
    assert response["times_watched"] == "1"
    assert int(response["hidden_ms"]) == pytest.approx(hidden_ms, abs=500)
    assert person.errors == []


def test_a_clip_that_fails_is_logged_can_be_retried_and_traps_nobody(arrive, newest_rows):
    person = arrive()
    page = person.page
    page.route("**/clip.mp4", lambda route: route.fulfill(status=500))
    person.go_to_page(FIRST_CLIP_PAGE)
    expect(page.get_by_text("The video could not be played.")).to_be_visible()
    page.get_by_text("See the video as still pictures").click()
    expect(page.locator(".alternatives img")).not_to_have_js_property("naturalWidth", 0)
    assert person.accessibility_faults() == []

    person.go().expect_page(FIRST_CLIP_PAGE + 1)
    expect(person.button("Try the video again")).to_be_visible()
    page.unroute("**/clip.mp4")
    person.press("Try the video again")
    person.watch()
    person.go().expect_page(FIRST_CLIP_PAGE + 2)
    assert newest_rows("participants")[0]["media_errors"] == "2"


def test_a_clip_must_be_watched_unless_its_description_is_read(arrive):
    person = arrive(KeyboardPerson).go_to_page(FIRST_CLIP_PAGE)
    person.press("Continue")
    expect(person.page.get_by_role("alert")).to_contain_text("or read its description")
    person.key(person.page.locator("[data-alternative=text] summary"), "Enter")
    expect(person.page.get_by_role("alert")).to_have_count(0)
    person.go().expect_page(FIRST_CLIP_PAGE + 1)


def test_the_pages_work_without_javascript(arrive):
    person = arrive(java_script_enabled=False).go_to_page(FIRST_CLIP_PAGE)
    expect(person.video).to_have_attribute("controls", "")
    expect(person.go().page.get_by_role("alert")).to_contain_text("Please watch the video")
    person.expect_page(FIRST_CLIP_PAGE)  # Until the clip's length has passed on the server.
