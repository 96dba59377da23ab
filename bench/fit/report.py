"""Figures for cases that were judged by weights fitted without their repository or conversation."""

import sys
from collections import defaultdict
from itertools import groupby

import numpy as np
from cases import CONVERSATION_POOLS, Case

Judged = list[tuple[Case, list[tuple[str, float]]]]
# As in `crates/runtime/src/route/mod.rs`.
OPENING_FROM = 0.35
RUNNER_UP_SHARE = 0.4


def show(title: str, shares: dict[str, list[bool]]) -> None:
    figures = (f"{name} {100 * np.mean(values):.1f}" for name, values in sorted(shares.items()))
    print(f"{title}:", ", ".join(figures), file=sys.stderr)


def first_picks(judged: Judged) -> None:
    shares: dict[str, list[bool]] = defaultdict(list)
    for case, best in judged:
        if case.need and case.pool is None:
            name = f"{case.data_set} {case.language}" if case.data_set else case.role
            shares[name].append(bool(best) and best[0][0] in case.need)
    show("first pick", shares)


def firing(judged: Judged, data_set: str) -> None:
    for threshold in (0.6, 0.62, 0.64, 0.66, 0.68, 0.7, 0.72, 0.75):
        shares: dict[str, list[bool]] = defaultdict(list)
        for case, best in judged:
            if case.data_set != data_set or (case.pool is not None and case.role != "absent"):
                continue
            fires = bool(best) and case.is_request and best[0][1] >= threshold
            if case.need:
                shares[f"{case.language} fires"].append(fires)
                shares[f"{case.language} precision"] += [best[0][0] in case.need] if fires else []
            else:
                is_fault = fires and (case.role != "near-miss" or best[0][0] in case.rejected)
                shares[case.role].append(is_fault)
        show(f"{data_set}, firing from {threshold}", {k: v for k, v in shares.items() if v})


def unrelated(judged: Judged) -> None:
    """How often the best of a few skills that were drawn at random reaches each chance."""
    shares: dict[str, list[bool]] = defaultdict(list)
    for case, best in judged:
        for threshold in (0.3, 0.65) if case.role == "unrelated" else ():
            name = f"{case.data_set or 'turn'} from {threshold}"
            shares[name].append(bool(best) and best[0][1] >= threshold)
    show("among unrelated skills", shares)


def calibration(judged: Judged) -> None:
    """How often the skills with about one chance were needed, and needed or welcome."""
    shares: dict[str, list[bool]] = defaultdict(list)
    for case, best in judged:
        for skill, chance in best if case.role == "turn" and case.is_request else []:
            shares[f"{min(int(chance * 5), 4) / 5:.1f} needed"].append(skill in case.need)
            is_welcome = skill in case.need + case.welcome
            shares[f"{min(int(chance * 5), 4) / 5:.1f} welcome"].append(is_welcome)
    show("turns, by chance from", shares)


def conversations(judged: Judged) -> None:
    """Plays them much as the hook does, without its refusals and its vetoes."""
    turns = [(case, best) for case, best in judged if case.role in ("opening", "turn")]
    for threshold in (0.15, 0.2, 0.25, 0.3, 0.35, 0.4, 0.5):
        shares: dict[str, list[bool]] = defaultdict(list)
        for (_, playing), played in groupby(turns, lambda it: (it[0].group, it[0].playing)):
            pool = CONVERSATION_POOLS[playing] or "all"
            for name, value in play(list(played), threshold):
                shares[f"{name} {pool}"].append(value)
        show(f"offering from {threshold}", shares)


def play(turns: Judged, threshold: float) -> list[tuple[str, bool]]:
    opening, fitting = turns[0]
    at_start = {skill for skill, chance in fitting[:3] if chance >= OPENING_FROM}
    marks = [("useful", skill in opening.welcome) for skill in at_start]
    loaded: set[str] = set()
    previous: set[str] = set()
    for case, best in turns[1:]:
        is_open = case.is_request and bool(best) and best[0][0] not in loaded
        worthy = {it: chance for it, chance in best[:3] if chance >= RUNNER_UP_SHARE * threshold}
        speaks = is_open and sum(worthy.values()) >= threshold
        offered = worthy.keys() - loaded - previous if speaks else set()
        reached = [skill for skill in case.need if skill in offered | previous | at_start]
        marks += [("useful", skill in case.need + case.welcome) for skill in offered]
        if case.need:
            marks.append(("reach", bool(reached)))
        elif not case.welcome:
            marks.append(("quiet", not offered))
        loaded |= set(reached[:1])
        previous = offered
    return marks
