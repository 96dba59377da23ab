"""The two linear steps of the ranker, as `crates/runtime/src/rank/judge.rs` applies them."""

from dataclasses import dataclass

import numpy as np
from cases import Case, Floats
from scipy.optimize import minimize
from scipy.special import expit, logsumexp

CANDIDATES = 30
# Only so many of the best candidates are ever worth an offer.
JUDGED = 6
STANDING = ["share", "log-share", "lag"]
ORDER_PENALTY = 3.0
CHANCE_PENALTY = 2.0

# What a case counts for in each step, against a request among all the skills.
ORDER_WEIGHTS = {"request": 1.0, "foreign": 1.0, "turn": 1.0, "search": 0.3}
CHANCE_WEIGHTS = {
    "request": 1.0,
    "foreign": 1.0,
    "absent": 0.15,
    "near-miss": 1.0,
    "idle": 2.0,
    "turn": 1.5,
    "remark": 1.0,
    "search": 0.2,
}
SAMPLE_WEIGHT = 0.25
# A skill that the user would not mind is half right.
WELCOME = 0.5

# Evidence for a skill may never count against it, whatever a small data set suggests, nor the
# reverse. The other signals may take either sign.
FOR = """score-ratio score breadth words-held share-held share-in-summary distinctive-words pairs
    phrases best-line body-pairs name-asked name-has-asked-word name-in-project name-in-recent
    recent recent-referred-to project technology-in-play meaning meaning-lag has-work
    opens-with-work has-wish agrees-to-proposal share log-share lag""".split()
AGAINST = """excluded name-unsaid technology-foreign technology-not-in-project products-unsaid
    name-technology-foreign opens-with-inquiry small-edit thanks""".split()

Weights = dict[str, float]


def bounds(names: list[str]) -> list[tuple[float | None, float | None]]:
    return [(0 if name in FOR else None, 0 if name in AGAINST else None) for name in names]


def weight(case: Case, by_role: dict[str, float]) -> float:
    is_sample = case.pool is not None and case.project is None and case.role != "absent"
    return case.weight * by_role.get(case.role, 0) * (SAMPLE_WEIGHT if is_sample else 1)


def columns(case: Case, names: list[str]) -> Floats:
    return case.values[:, [case.signals.index(name) for name in names]]


def fit_order(cases: list[Case], names: list[str]) -> Weights:
    """A softmax over the candidates, whose loss is the surprise at the needed skills."""
    cases = [it for it in cases if weight(it, ORDER_WEIGHTS) and set(it.need) & set(it.skills)]
    x = np.zeros((len(cases), CANDIDATES, len(names)))
    absent = np.full((len(cases), CANDIDATES), -np.inf)
    unneeded = absent.copy()
    for row, case in enumerate(cases):
        x[row, : len(case.skills)] = columns(case, names)
        for at, skill in enumerate(case.skills):
            # It is no mistake to put a welcome skill first, so it is left out.
            absent[row, at] = -np.inf if skill in case.welcome else 0
            if skill in case.need:
                absent[row, at] = unneeded[row, at] = 0
    counts = np.array([weight(case, ORDER_WEIGHTS) for case in cases])
    flat = x.reshape(-1, len(names))

    def loss(w: Floats) -> tuple[float, Floats]:
        sums = (flat @ w).reshape(absent.shape)
        every = logsumexp(sums + absent, axis=1, keepdims=True)
        needed = logsumexp(sums + unneeded, axis=1, keepdims=True)
        pull = np.exp(sums + absent - every) - np.exp(sums + unneeded - needed)
        value = counts @ (every - needed)[:, 0] + ORDER_PENALTY * w @ w
        return value, (counts[:, None] * pull).ravel() @ flat + 2 * ORDER_PENALTY * w

    fitted = minimize(loss, np.zeros(len(names)), jac=True, bounds=bounds(names), tol=1e-6)
    return dict(zip(names, fitted.x, strict=True))


def fit_logistic(names: list[str], x: Floats, labels: Floats, counts: Floats) -> Weights:
    penalty = np.array([0 if name == "constant" else CHANCE_PENALTY for name in names])

    def loss(w: Floats) -> tuple[float, Floats]:
        odds = x @ w
        value = counts @ (np.logaddexp(0, odds) - labels * odds) + penalty @ w**2
        return value, (counts * (expit(odds) - labels)) @ x + 2 * penalty * w

    fitted = minimize(loss, np.zeros(len(names)), jac=True, bounds=bounds(names), tol=1e-8)
    return dict(zip(names, fitted.x, strict=True))


@dataclass
class Ranked:
    """The best candidates of a case, with a row of every signal for each."""

    skills: list[str]
    rows: Floats


@dataclass
class Model:
    """The signals that it may use, and their weights once it is fitted."""

    of_candidate: list[str]
    of_turn: list[str]
    order: Weights
    chance: Weights

    @classmethod
    def fit(cls, cases: list[Case], of_candidate: list[str], of_turn: list[str]) -> "Model":
        model = cls(of_candidate, of_turn, fit_order(cases, of_candidate), {})
        rows, labels, counts = [], [], []
        for case in cases:
            if case.skills and case.is_request and (count := weight(case, CHANCE_WEIGHTS)):
                ranked = model.rank(case)
                for skill, row in zip(ranked.skills, ranked.rows, strict=True):
                    # A request that is not for one skill may well be for another.
                    if case.role != "near-miss" or skill in case.rejected:
                        rows.append(row)
                        labels.append(label(case, skill))
                        counts.append(count)
        names = of_candidate + STANDING + of_turn
        model.chance = fit_logistic(names, np.array(rows), np.array(labels), np.array(counts))
        return model

    def rank(self, case: Case) -> Ranked:
        own = columns(case, self.of_candidate)
        sums = own @ np.array(list(self.order.values()))
        best = np.argsort(-sums, kind="stable")[:JUDGED]
        lag = sums - sums.max()
        log_share = lag - np.log(np.exp(lag).sum())
        turn = np.tile([case.turn[name] for name in self.of_turn], (len(sums), 1))
        rows = np.column_stack([own, np.exp(log_share), log_share, lag, turn])
        return Ranked([case.skills[at] for at in best], rows[best])

    def judge(self, case: Case) -> list[tuple[str, float]]:
        """The best candidates, each with its chance."""
        if not case.skills:
            return []
        ranked = self.rank(case)
        chances = expit(ranked.rows @ np.array(list(self.chance.values())))
        return list(zip(ranked.skills, chances, strict=True))


def label(case: Case, skill: str) -> float:
    return 1.0 if skill in case.need else WELCOME if skill in case.welcome else 0.0
