"""What the plugin interface costs."""

import inspect

import numba
import pytest

import optibench
from optibench.algorithms import de
from optibench.study.catalog import Catalog

CALLS = 2000
OBJECTIVES = {
    "built-in": optibench.problem("sphere"),
    "njit": optibench.Problem(numba.njit(lambda x: x[0]), [(0, 1)] * 10),
    "python": optibench.Problem(lambda x: 0.0, [(0, 1)] * 10),
}


@pytest.mark.parametrize("objective", OBJECTIVES)
def test_one_call_of_evaluate_from_plain_python(race, objective):
    def loop(run):
        x = run.sample(1)[0]
        for _ in range(CALLS):
            run.evaluate(x)

    race(lambda: optibench.minimize(OBJECTIVES[objective], method=loop, budget=CALLS), per=CALLS)


def test_compiled_plugin_beside_the_built_in_of_the_same_body(race, tmp_path):
    file = tmp_path / "copied.py"
    file.write_text(inspect.getsource(de).replace("def de(", "def copied("), encoding="utf-8")
    plugin, problem = Catalog([file]).algorithm("copied"), optibench.problem("rastrigin")
    race(
        lambda: optibench.minimize(problem, method=plugin),
        built_in=lambda: optibench.minimize(problem, method=de.de),
        per=50_000,
        goal=1,
    )
