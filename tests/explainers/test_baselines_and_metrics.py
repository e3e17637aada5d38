from typing import get_args

import numpy as np
import pytest

from explainers import Counterfactual, ExplainerError, explain
from explainers.methods.acter.baselines import BASELINES
from explainers.methods.acter.metrics import Metrics
from explainers.methods.acter.search import explain_failure
from explainers.methods.acter.settings import ActerSettings, Baseline


def test_the_settings_offer_exactly_the_baselines_that_exist():
    assert tuple(BASELINES) == get_args(Baseline)


def test_each_baseline_picks_its_step_and_keeps_the_edits_there_that_work(highway, crashes):
    task, agent = highway
    picked_none = 0
    for failure in crashes[:10]:
        states = [failure.start(task)]
        for action in failure.factual[:-1]:
            states.append(task.after(states[-1], action))
        values = np.array([agent.q_values(state.observation) for state in states])
        shares = np.exp(values) / np.exp(values).sum(axis=1, keepdims=True)
        entropy = -(shares * np.log(shares)).sum(axis=1)
        rises = np.array(
            [
                [agent.q_values(task.after(s, a).observation).mean() for a in range(5)]
                for s in states
            ]
        ) - values.mean(axis=1, keepdims=True)
        expected = {
            "highlights": (values.max(axis=1) - values.min(axis=1)).argmax(),
            "certain": entropy.argmin(),
            "uncertain": entropy.argmax(),
            "local_min": next(iter(np.flatnonzero((rises >= 0).all(axis=1))), None),
            "local_max": next(iter(np.flatnonzero((rises <= 0).all(axis=1))), None),
        }
        options = ActerSettings(baselines=["all"], lookahead=0)
        for name, result in explain_failure(task, agent, failure, options).baselines.items():
            if (step := expected[name]) is None:
                assert (result.step, result.counterfactuals) == (None, ())
                picked_none += 1
                continue
            survivors = set()
            for action in range(5):
                moment = states[step]
                for later in (action, *failure.factual[step + 1 :]):
                    moment = moment if moment.ended else task.after(moment, later)
                survivors |= set() if moment.failed else {moment.state[0].tobytes()}
            assert (result.step, len(result.counterfactuals)) == (step + 1, len(survivors))
    assert picked_none


def test_baselines_refuse_an_agent_without_values():
    with pytest.raises(ExplainerError, match="Q-values"):
        explain("highway", lambda seen: 1, baselines=["highlights"])


def test_metrics_match_a_case_worked_by_hand(highway):
    def fix(actions, sparsity, certainty, recency):
        return Counterfactual(
            actions, sparsity / 5, sparsity, certainty, recency, True, True, False, ""
        )

    metrics = Metrics(highway[0].actions)
    metrics.add([fix((1, 1, 1, 1, 4), 1, 0.5, 0.1), fix((0, 0, 1, 1, 1), 2, "deterministic", 0.6)])
    metrics.add([fix((4, 1, 1, 1, 1), 1, 0.9, 0.2)])
    metrics.add([])
    assert metrics.means() == pytest.approx(
        {
            "solved": 2 / 3,
            "coverage": 1.5,
            "proximity": 0.8 / 3,
            "sparsity": 0.8 / 3,
            "certainty": 0.8,
            "recency": 0.3,
            "action_diversity": 0.6,
            "property_diversity": 0.04 + 0.04 + 0.25 + 0.25,
        }
    )
