"""The three linear steps of the ranker, as `crates/runtime/src/rank/judge.rs` applies them."""

from dataclasses import dataclass, field

import numpy as np
from cases import Case, Floats
from scipy.optimize import minimize
from scipy.special import expit, logsumexp

CANDIDATES = 30
# Only so many of the best candidates are ever worth an offer.
JUDGED = 6
STANDING = ["share", "share-by-score", "lag"]
ORDER_PENALTY = 1.0
CHANCE_PENALTY = 2.0
NEED_PENALTY = 1.0
# What `fit` may know of a turn. `need` has all the rest, and nothing of the pool or the language.
FIT_TURN = ["constant", "length", "pool-size", "few-skills", "french", "later-turn"]
NOT_FOR_NEED = ["pool-size", "few-skills", "french"]

# What a case counts for in each step, against a request among all the skills.
ORDER_WEIGHTS = {"request": 1.0, "foreign": 1.0, "turn": 1.0, "search": 0.3}
CHANCE_WEIGHTS = {
    "request": 1.0,
    "foreign": 1.0,
    "absent": 0.15,
    "unrelated": 0.6,
    "near-miss": 1.0,
    "idle": 2.0,
    "turn": 1.5,
    "remark": 1.0,
    "search": 0.2,
}
SAMPLE_WEIGHT = 0.25
# Most turns of a real session need no skill, and few cases in the data are such turns.
QUIET_TURN_WEIGHT = 5.0
# A skill that the user would not mind is half right.
WELCOME = 0.5

# Evidence for a skill may never count against it, whatever a small data set suggests, nor the
# reverse. The other signals may take either sign.
FOR = """score-ratio score breadth words-held distinctive-words phrases best-line body-pairs
    name-asked name-has-asked-word share-in-name name-in-project name-in-recent recent
    recent-referred-to project meaning meaning-lag has-work opens-with-work has-wish has-trouble
    agrees-to-proposal share share-by-score lag""".split()
AGAINST = """name-unsaid technology-foreign technology-not-in-project products-unsaid
    name-technology-foreign opens-with-inquiry small-edit thanks has-dissent words-missed""".split()

Weights = dict[str, float]


def bounds(names: list[str]) -> list[tuple[float | None, float | None]]:
    return [(0 if name in FOR else None, 0 if name in AGAINST else None) for name in names]


def weight(case: Case, by_role: dict[str, float]) -> float:
    is_sample = case.pool is not None and case.project is None and case.role != "absent"
    is_quiet = case.role in ("turn", "remark") and not case.need and not case.welcome
    factor = SAMPLE_WEIGHT if is_sample else QUIET_TURN_WEIGHT if is_quiet else 1
    return case.weight * by_role.get(case.role, 0) * factor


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
class Step:
    """The signals of one step, with a row of their values for each example."""

    names: list[str]
    rows: Floats


def fit_product(need: Step, fit: Step, labels: Floats, counts: Floats) -> tuple[Weights, Weights]:
    """Two logistic regressions at once, whose product is the chance."""
    names, split = need.names + fit.names, len(need.names)
    penalty = np.array([NEED_PENALTY] * split + [CHANCE_PENALTY] * len(fit.names))
    penalty[[name == "constant" for name in names]] = 0.05

    def loss(w: Floats) -> tuple[float, Floats]:
        needs, fits = expit(need.rows @ w[:split]), expit(fit.rows @ w[split:])
        chance = np.clip(needs * fits, 1e-9, 1 - 1e-9)
        surprise = -labels * np.log(chance) - (1 - labels) * np.log1p(-chance)
        error = counts * (chance - labels) / (1 - chance)
        slope = np.concatenate([(error * (1 - needs)) @ need.rows, (error * (1 - fits)) @ fit.rows])
        return counts @ surprise + penalty @ w**2, slope + 2 * penalty * w

    w = minimize(loss, np.zeros(len(names)), jac=True, bounds=bounds(names), tol=1e-7).x
    return dict(zip(need.names, w, strict=False)), dict(zip(fit.names, w[split:], strict=True))


@dataclass
class Ranked:
    """The best candidates of a case, with what `need` sees, and a row for `fit` of each."""

    skills: list[str]
    need_row: Floats
    fit_rows: Floats


@dataclass
class Model:
    """The signals that it may use, and their weights once it is fitted."""

    of_candidate: list[str]
    for_need: list[str]
    order: Weights
    need: Weights = field(default_factory=dict)
    fit: Weights = field(default_factory=dict)

    @classmethod
    def learn(cls, cases: list[Case], of_candidate: list[str], of_turn: list[str]) -> "Model":
        for_need = [name for name in of_turn if name not in NOT_FOR_NEED]
        model = cls(of_candidate, for_need, fit_order(cases, of_candidate))
        need_rows, fit_rows, labels, counts = [], [], [], []
        for case in cases:
            if case.skills and case.is_request and (count := weight(case, CHANCE_WEIGHTS)):
                ranked = model.rank(case)
                for skill, row in zip(ranked.skills, ranked.fit_rows, strict=True):
                    # A request that is not for one skill may well be for another.
                    if case.role != "near-miss" or skill in case.rejected:
                        need_rows.append(ranked.need_row)
                        fit_rows.append(row)
                        labels.append(label(case, skill))
                        counts.append(count)
        need = Step(for_need, np.array(need_rows))
        fit = Step(of_candidate + STANDING + FIT_TURN, np.array(fit_rows))
        model.need, model.fit = fit_product(need, fit, np.array(labels), np.array(counts))
        return model

    def table(self) -> dict[str, Weights]:
        return {"order": self.order, "fit": self.fit, "need": self.need}

    def rank(self, case: Case) -> Ranked:
        own = columns(case, self.of_candidate)
        sums = own @ np.array(list(self.order.values()))
        best = np.argsort(-sums, kind="stable")[:JUDGED]
        lag = sums - sums.max()
        share = np.exp(lag) / np.exp(lag).sum()
        turn = np.tile([case.turn[name] for name in FIT_TURN], (len(sums), 1))
        rows = np.column_stack([own, share, share * columns(case, ["score"])[:, 0], lag, turn])
        need_row = np.array([case.turn[name] for name in self.for_need])
        return Ranked([case.skills[at] for at in best], need_row, rows[best])

    def judge(self, case: Case) -> list[tuple[str, float]]:
        """The best candidates, each with its chance."""
        if not case.skills:
            return []
        ranked = self.rank(case)
        need = expit(ranked.need_row @ np.array(list(self.need.values())))
        fits = expit(ranked.fit_rows @ np.array(list(self.fit.values())))
        return list(zip(ranked.skills, need * fits, strict=True))


def label(case: Case, skill: str) -> float:
    return 1.0 if skill in case.need else WELCOME if skill in case.welcome else 0.0
