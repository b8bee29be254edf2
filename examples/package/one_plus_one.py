"""A plugin that an installed package offers."""

import optibench


@optibench.algorithm(compiled=True)
def one_plus_one(run, step: float = 0.3):
    """The (1+1) evolution strategy with Rechenberg's one-fifth success rule."""
    x = run.sample(1)[0]
    cost = run.evaluate(x)
    while run.active:
        child = run.clip(x + step * (run.upper - run.lower) * run.rng.standard_normal(run.dim))
        child_cost = run.evaluate(child)
        if child_cost <= cost:
            x, cost, step = child, child_cost, min(1.5 * step, 1.0)
        else:
            step *= 1.5**-0.25
