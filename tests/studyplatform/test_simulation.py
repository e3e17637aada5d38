import pytest
from django.core.management import call_command
from django.utils import timezone

from studyplatform.participation.models import Participant, Response
from tests.studyplatform.visitor import Visitor


def simulate(*options):
    call_command("simulate", "tiny", "--participants", "4", *options)


def answers():
    rows = Response.objects.filter(trial__participant__simulated=True)
    return sorted(map(str, rows.values_list("trial__participant__condition", "answer")))


def test_the_seed_decides_the_answers(study):
    simulate()
    first = answers()
    simulate("--replace")
    assert answers() == first
    simulate("--replace", "--seed", "1")
    assert answers() != first


def test_replacing_deletes_no_real_participant(study):
    real = Visitor().start().finish().participant
    simulate()
    simulate("--replace")
    assert list(Participant.objects.filter(simulated=False)) == [real]
    assert Participant.objects.count() == 5


@pytest.mark.parametrize(
    ("options", "status"),
    [
        ([], "completed"),
        (["--dropout", "1"], "dropped_out"),
        (["--inattentive", "1"], "failed_attention"),
    ],
)
def test_simulated_participants_end_as_asked(study, options, status):
    simulate(*options)
    assert [p.status_at(timezone.now()) for p in Participant.objects.all()] == [status] * 4
