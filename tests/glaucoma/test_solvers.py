import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import pdist
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from drusenstudio.glaucoma import SVMPlus, active_set, dual
from drusenstudio.glaucoma.dual import Dual, class_weights
from drusenstudio.glaucoma.kernels import default_gamma, rbf
from drusenstudio.glaucoma.methods import snake
from drusenstudio.glaucoma.problem import balanced_svm
from drusenstudio.glaucoma.two_view import EPSILON, kcca_directions, svm_2k


def solve_reference(*problem):
    pytest.importorskip("cvxopt")
    from drusenstudio.glaucoma import reference

    return reference.solve_reference(*problem)


def solve_qp(*parts, **options):
    cvxopt = pytest.importorskip("cvxopt")
    options["show_progress"] = False
    return np.array(cvxopt.solvers.qp(*map(cvxopt.matrix, parts), options=options)["x"]).ravel()


def made(seed, n=50, dimensions=4):
    rng = np.random.default_rng(seed)
    y = np.where(np.arange(n) % 3, -1.0, 1.0)
    x = rng.normal(size=(n, dimensions)) + 0.5 * y[:, None]
    return x, rbf(x, x, default_gamma(x)), y, rng.normal(0.5, 0.7, n)


@given(
    st.integers(0, 999),
    st.integers(-4, 2),
    st.integers(-2, 4),
    st.sampled_from([1.1, 2.5, math.inf]),
)
def test_the_short_dual_matches_the_printed_one(seed, c, lam, theta):
    _, *given = made(seed)
    ours, reference = (
        Dual(*given, theta).solve(10.0**c, 10.0**lam),
        solve_reference(*given, 10.0**c, 10.0**lam, theta),
    )
    assert ours.objective == pytest.approx(reference.objective, rel=1e-6)


def test_the_solution_is_that_of_the_primal():
    """Equation (5) written out directly, in (w, b, u, e)."""
    x, kernel, y, r = made(0, 30)
    phi, d, c, lam = np.linalg.cholesky(kernel), class_weights(y), 10.0, 1.0
    slack = np.c_[np.zeros((30, 31)), r, np.ones(30)]
    margin = np.c_[y[:, None] * phi, y, r, np.ones(30)]
    parts = (
        np.diag([*np.ones(30), 0, lam, 0]),
        c * d @ slack,
        -np.r_[margin, slack],
        -np.r_[np.ones(30), np.zeros(30)],
    )
    primal = solve_qp(*parts, reltol=1e-10)
    found = SVMPlus(C=c, lam=lam, theta=math.inf).fit(x, y, residuals=r).decision_function(x)
    assert found == pytest.approx(phi @ primal[:30] + primal[30], abs=1e-4)


@given(st.integers(0, 999), st.integers(1, 6), st.sampled_from([1.5, math.inf]), st.booleans())
def test_a_warm_walk_over_the_grid_converges_everywhere(seed, dimensions, theta, constant):
    x, _, y, r = made(seed, 60, dimensions)
    x[:10] = x[10:20]  # duplicate photographs, some with opposite labels
    given = rbf(x, x, default_gamma(x)), y, r * (not constant)
    warm = Dual(*given, theta)
    for step, (c, lam, _) in enumerate(snake(theta)):
        objective = warm.solve(c, lam).objective
        if step % 10 == 0:
            assert objective == pytest.approx(Dual(*given, theta).solve(c, lam).objective, rel=1e-6)


@pytest.mark.parametrize("seed", range(6))
def test_a_very_steep_penalty_is_solved_from_a_cold_start(seed):
    _, kernel, y, r = made(seed)
    given = kernel, y, 150 * r
    reference = solve_reference(*given, 0.01, 1e-4, 2.5).objective
    assert Dual(*given, 2.5).solve(0.01, 1e-4).objective == pytest.approx(reference, rel=1e-6)


def test_an_unconverged_answer_is_never_returned(monkeypatch):
    x, _, y, r = made(0)
    monkeypatch.setattr(active_set, "solve", lambda *_: (2, 0.0, math.inf))
    with pytest.raises(dual.NotConvergedError):
        SVMPlus().fit(x, y, r)
    assert list(SVMPlus().path(x, y, r, [(10, 1)])) == [None]


def test_a_path_gives_the_machines_that_separate_fits_give():
    x, _, y, r = made(0)
    estimator, grid = SVMPlus(theta=2.5), [(1, 1), (10, 1), (10, 0.01)]
    for machine, (c, lam) in zip(list(estimator.path(x, y, r, grid)), grid, strict=True):
        alone = SVMPlus(c, lam, theta=2.5).fit(x, y, r)
        assert machine.get_params() == alone.get_params()
        assert machine.decision_function(x) == pytest.approx(alone.decision_function(x), abs=1e-6)
    assert not hasattr(estimator, "classes_")


def test_at_theta_one_the_residuals_have_no_effect():
    x, kernel, y, r = made(0)
    weights, intercept = balanced_svm(kernel, y, 10)
    found = SVMPlus(C=10, theta=1).fit(x, y, residuals=r).decision_function(x)
    assert found == pytest.approx(kernel @ weights + intercept, abs=1e-3)


def test_the_estimator_has_the_papers_width_and_searches_in_a_pipeline():
    x, _, y, r = made(0, 90)
    assert SVMPlus().fit(x, y, residuals=r).gamma_ == pytest.approx(
        1 / pdist(x, "sqeuclidean").mean()
    )
    search = GridSearchCV(
        make_pipeline(StandardScaler(), SVMPlus()), {"svmplus__C": [1, 10]}, scoring="roc_auc"
    )
    search.fit(x, np.where(y > 0, "ill", "healthy"), svmplus__residuals=r)
    assert search.best_score_ > 0.85
    assert set(search.predict(x)) == {"ill", "healthy"}


@pytest.mark.parametrize("c", [3.0, 10.0, 1000.0])
def test_svm_2k_agrees_with_cvxopt_on_its_primal(c):
    _, kernel, y, _ = made(0, 24)
    other, n = made(1, 24)[1], 24
    a, b = (np.c_[np.linalg.cholesky(k), np.ones(n)] for k in (kernel, other))
    none, zero, eye = np.zeros_like(a), np.zeros((n, n)), np.eye(n)
    rows = np.block(
        [
            [-y[:, None] * a, none, -eye, zero, zero],
            [none, -y[:, None] * b, zero, -eye, zero],
            [a, -b, zero, zero, -eye],
            [-a, b, zero, zero, -eye],
            [np.zeros((3 * n, 2 * n + 2)), -np.eye(3 * n)],
        ]
    )
    limits = np.repeat([-1, -1, EPSILON, EPSILON, 0, 0, 0], n)
    norms = np.diag([*[1.0] * n, 0] * 2 + [0] * 3 * n)
    costs = c * np.r_[np.zeros(2 * n + 2), class_weights(y), class_weights(y), np.full(n, 2 / n)]
    primal = solve_qp(norms, costs, rows, limits)
    offsets = kernel @ svm_2k(kernel, other, y, c) - a @ primal[: n + 1]
    assert np.ptp(offsets) < 5e-3


def test_kcca_finds_what_two_views_share():
    shared, *noise = np.random.default_rng(0).normal(size=(5, 200))
    views = np.c_[noise[0], shared, noise[1]], np.c_[noise[2], noise[3], shared]
    kernel, other = (rbf(view, view, default_gamma(view)) for view in views)
    assert abs(np.corrcoef(kernel @ kcca_directions(kernel, other)[:, 0], shared)[0, 1]) > 0.9
