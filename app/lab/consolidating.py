"""The tab that simulates consolidation. It takes some tenths of a second, so it belongs on a lane."""

import numpy as np

from ...models.curves import reinforcement
from ...models.lab import world
from ...models.lab.consolidation import TOP, WINDOW_DAYS, Outcome, Policy, Pruning, simulate
from ...models.lab.knobs import duration
from ...models.lab.setup import Setup
from ...models.lab.world import Assumptions
from .chart import Chart, Line, Look, Row, Sheet, even_axis

CHOSEN, PLAIN, NEWEST = Look(0), Look(1, "dashed"), Look("muted", "dotted")
NO_UPKEEP, NEWEST_FIRST = "No upkeep", "Newest first"


def assumptions_of(setup: Setup) -> Assumptions:
    months, seed = int(setup["months"]), int(setup["seed"])
    return Assumptions(months, setup["useful_days"], setup["foresight"], setup["mistakes"], seed)


def _name(policy: Policy) -> str:
    parts = [name for name in ("decay", "replay", "pruning") if getattr(policy, name)]
    return NEWEST_FIRST if policy.newest_first else " + ".join(parts).capitalize() or NO_UPKEEP


def _note(given: Assumptions, pruning: Pruning) -> str:
    return (
        f"A simulation, not a measurement (seed {given.seed}). An agent makes"
        f" {world.TOPICS * world.MEMORIES_A_MONTH} memories a month on {world.TOPICS} topics, each linked to the"
        f" {world.LINKS_EACH} before it. Half go stale within {duration(given.useful_days)}; importance foretells"
        f" which with a correlation of {given.foresight:g}. It searches {world.SEARCHES_A_DAY} topics a day, matches"
        f" {world.MATCHING:.0%} of their memories and reads the {TOP} strongest. It recalls the useful ones,"
        f" {given.mistakes:.0%} of the stale ones, and links between those. A daily pass replays memories of importance"
        f" {reinforcement.REPLAY_IMPORTANCE:g} or more for {reinforcement.REPLAY_FOR_DAYS:g} days, and prunes below"
        f" {pruning.below:g}: links at once, memories after {duration(pruning.age_days)}. Decay is the hybrid curve."
    )


def _row(policy: Policy, outcome: Outcome, look: Look | None) -> Row:
    kept = (f"{outcome.memories[-1]:,}", f"{outcome.links[-1]:,}", f"{outcome.lost[-1]:,} of {outcome.useful[-1]:,}")
    return Row(look, (_name(policy), *kept, f"{outcome.late_share:.0%}"))


def sheet(setup: Setup) -> Sheet:
    given, pruning = assumptions_of(setup), Pruning(setup["prune_below"], setup["prune_age"])
    chosen = Policy(bool(setup["decay"]), bool(setup["replay"]), pruning if setup["pruning"] else None)
    plain, newest = Policy(), Policy(newest_first=True)
    looks = {newest: NEWEST, plain: PLAIN, chosen: CHOSEN}
    listed = (plain, newest, Policy(True), Policy(True, True), Policy(True, True, pruning), chosen)
    outcomes = {policy: simulate(given, policy) for policy in listed}
    everything, outcome = outcomes[plain], outcomes[chosen]
    months = np.arange(1, len(outcome.memories) + 1) / 30
    axis = even_axis(given.months, title="Months", most=8)
    kept = [Line("Memories", months, outcome.memories * 1.0, CHOSEN)]
    kept.append(Line("Links", months, outcome.links * 1.0, Look(2, "long")))
    if chosen.pruning:
        kept.append(Line("Memories, unpruned", months, everything.memories * 1.0, PLAIN._replace(is_thin=True)))
        kept.append(Line("Links, unpruned", months, everything.links * 1.0, Look(2, "dotted", True)))
    full = slice(WINDOW_DAYS - 1, None)
    shares = (Line(_name(it), months[full], outcomes[it].recent_share[full], look) for it, look in looks.items())
    charts = (
        Chart("What is kept", axis, even_axis(float(everything.links[-1])), tuple(kept)),
        Chart("Top results that are still useful", axis, even_axis(1, "{:.0%}".format), tuple(shares)),
    )
    headings = ("Upkeep", "Memories", "Links", "Useful, yet pruned", "Useful top results, second half")
    rows = tuple(_row(policy, it, looks.get(policy)) for policy, it in outcomes.items())
    return Sheet(setup, charts, headings, rows, _note(given, pruning))
