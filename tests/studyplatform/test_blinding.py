import re

from studyplatform.participation.models import Participant
from tests.studyplatform.sample import ARMS, CODES, ROLES, SCENARIOS
from tests.studyplatform.visitor import FIX, GOOD_ANSWERS, Visitor


def one_of_each():
    return sorted((Visitor().start() for _ in ARMS), key=lambda v: v.participant.condition)


def anonymous(visitor):
    return re.sub(r"[0-9a-f]{32}|[A-Za-z0-9]{64}", "", visitor.html)


def test_no_name_and_no_unearned_code_reaches_the_browser(study):
    received = []
    for visitor in one_of_each():
        for answer in GOOD_ANSWERS:
            received += [visitor.url, visitor.html, str(visitor.response.serialize_headers())]
            for url in re.findall(r'(?:src|poster)="(/p/[^"]+)"', visitor.html):
                media = visitor.client.get(url)
                received.append(str(media.serialize_headers() + media.getvalue()))
            visitor.submit(answer)
        received += [visitor.html.replace("DONE1", ""), str(visitor.client.cookies)]
    everything = "".join(received).lower()
    assert everything.count("content-type: video/mp4") == 6
    assert [word for word in ("secret", *CODES.values()) if word.lower() in everything] == []


def test_after_a_test_item_right_and_wrong_look_the_same_in_both_conditions(study):
    right, wrong = (visitor.answer(GOOD_ANSWERS[:4]) for visitor in one_of_each())
    assert anonymous(right) == anonymous(wrong)
    assert anonymous(right.submit(FIX)) == anonymous(wrong.submit(FIX | {"step": 1}))


def test_each_condition_trains_on_its_own_role_and_is_tested_on_the_plain_one(
    study, stimulus_folder
):
    for index, visitor in enumerate(one_of_each(), start=1):
        visitor.answer(GOOD_ANSWERS[:3])
        for position, scenario, role in ((4, SCENARIOS[0], index), (5, SCENARIOS[1], 0)):
            clip = visitor.client.get(f"{visitor.url}{position}/clip.mp4").getvalue()
            assert clip == (stimulus_folder / f"{scenario}-{ROLES[role]}.mp4").read_bytes()
            assert re.findall(r"Description number (\d)", visitor.html) == [str(role)]
            visitor.submit(GOOD_ANSWERS[position - 1])


def test_only_the_media_of_pages_reached_can_be_fetched(study, stimulus_set):
    ahead, behind = one_of_each()
    ahead.answer(GOOD_ANSWERS[:4])
    sha256 = stimulus_set.scenarios.first().stimuli.first().video_id
    expected = {
        f"{ahead.url}5/clip.mp4": 200,
        f"{ahead.url}7/clip.mp4": 404,
        f"{ahead.url}1/clip.mp4": 404,
        f"{ahead.url}0/clip.mp4": 404,
        f"{ahead.url}5/scenario": 404,
        f"{behind.url}5/clip.mp4": 404,
        f"/p/{Participant.objects.first().code}/5/clip.mp4": 404,
        f"/admin/stimuli/stimulusset/media/{sha256}": 302,
    }
    assert {url: ahead.client.head(url).status_code for url in expected} == expected
