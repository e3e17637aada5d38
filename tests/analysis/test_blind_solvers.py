import subprocess
import sys
from random import Random

import pytest

from analysis import blind_solvers as blind
from analysis.blind_solvers import NEAREST, TREE, Problem, audit

ACTIONS = "lirfs"  # Left, idle, right, faster, slower. In capitals, an action had no effect.
# The ACTER study of release 0.1.0: each scenario's decisions, the step at fault and its fixes.
TRAINING = (
    "iiSii 1 r, sffsr 4 r, issiS 1 s, ffssl 2 ir, issir 1 s, fRfsl 3 ir, iiiif 5 lis, sffsl 4 l, "
    "iiiif 5 lis, Sffsl 4 l"
)
TESTS = (
    "iiiif 5 lis, iirSS 3 l, rRssl 4 l, rrRsl 1 s, isfsr 4 r, sfsSi 2 lis, sffsr 4 r, Fssii 1 s, "
    "ssiii 5 r, siiir 1 r"
)


def problems(text, group):
    return [
        Problem(
            name=f"{group}-{number}",
            options=range(5),
            page=[(ACTIONS.index(a.lower()), "no effect" * a.isupper()) for a in page],
            key=frozenset((int(step), ACTIONS.index(fix)) for fix in fixes),
        )
        for number, (page, step, fixes) in enumerate(map(str.split, text.split(",")), start=1)
    ]


def prediction(*right, **guesses):
    guessed = {name: (None, action) for name, action in guesses.items()}
    return Problem(options=range(4), key=frozenset((None, a) for a in right), guesses=guessed)


def test_the_list_of_actions_gave_the_first_acter_study_away():
    found = audit(problems(TRAINING, "training"), problems(TESTS, "testing"))
    assert [(m.measure, m.constant, m.solvers, m.too_good) for m in found.marks] == [
        ("identification", 3, {NEAREST: 4, TREE: 7}, [TREE]),
        ("correction", 2, {NEAREST: 3, TREE: 4}, [TREE]),
    ]
    assert [marks.chance for marks in found.marks] == pytest.approx([2, 14 / 20])
    assert found.twins == [("testing-1", "training-7"), ("testing-7", "training-2")]
    assert "a small tree scores 7 of 10" in found.warnings[0]


def test_the_order_of_the_training_items_changes_no_answer():
    lessons, tests = problems(TRAINING, "training"), problems(TESTS, "testing")
    for learn in (blind.nearest, blind.tree):
        shuffled = (learn(Random(seed).sample(lessons, 10)) for seed in range(10))
        assert len({tuple(map(solver, tests)) for solver in shuffled}) == 1


def test_the_tree_learns_a_rule_that_holds_at_any_step_and_nothing_from_noise():
    """The rule: at the one decision with a note, take the action that came last."""
    rng = Random(0)

    def drawn(follows_rule):
        step, last = rng.randint(1, 4), rng.randrange(5)
        others = [action for action in range(5) if action != last]
        noted = step if follows_rule else rng.randint(1, 4)
        page = [(rng.choice(others), "note" * (n == noted)) for n in range(1, 5)]
        return Problem(options=range(5), page=[*page, (last, "")], key=frozenset([(step, last)]))

    def tree_score(follows_rule):
        lessons, tests = ([drawn(follows_rule) for _ in range(n)] for n in (20, 100))
        return audit(lessons, tests).marks[1].solvers[TREE]

    assert tree_score(True) == 100
    assert tree_score(False) < 40


@pytest.mark.parametrize(("right", "too_good"), [(4, []), (5, ["rival"])])
def test_a_guess_may_beat_the_best_constant_by_one_item_in_ten(right, too_good):
    tests = [prediction(n % 4, rival=(n + (n >= right)) % 4) for n in range(10)]
    [marks] = audit([], tests).marks
    assert (marks.constant, marks.solvers, marks.too_good) == (3, {"rival": right}, too_good)


def test_three_items_with_one_key_fail_and_two_actions_in_balance_pass():
    assert audit([], [prediction(1)] * 3).warnings == [
        "The test can be passed without understanding. "
        "In predicting the next action, one and the same answer is right in 3 of 3."
    ]
    assert audit([], [prediction(n % 2) for n in range(5)]).warnings == []


def test_what_is_no_guess_is_passed_over():
    guesses = {"a": {"step": 2, "action": "go"}, "b": {"action": "fly"}, "c": 1}
    guesses |= {"d": {"step": "2", "action": "go"}, "e": {"action": ["go"]}}
    assert blind.read_guesses({"guesses": guesses}, {"go": 7}) == {"a": (2, 7)}
    assert blind.read_guesses({"guesses": [1]}, {"go": 7}) == {}


def test_it_needs_only_the_standard_library():
    subprocess.run([sys.executable, "-IS", blind.__file__], check=True)
