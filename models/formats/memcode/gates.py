"""What the host asks of a rule, besides its weight, before it promotes or demotes it."""

from functools import lru_cache

from ...wording import counted
from .clusters import words
from .items import Rule
from .rules import CANDIDATE, CONFIRMED, MANUAL_AXIS, PREFERENCE, REAL, Constants

_FILLER = frozenset(
    words(
        "a after all always an and any are as at avoid be before but by do don dont each every for from i if in into "
        "is it its just me more my never no not of on only or our please s should so stop t that the them then this "
        "to use using we when with you your"
    )
)
_STEM_LETTERS = 5
_SHARED_SHARE = 1 / 3


def has_the_evidence(rule: Rule, constants: Constants = REAL) -> bool:
    """Enough signals and sessions, on an axis that the host promotes."""
    is_enough = len(rule.cluster.members) >= constants.signals and rule.sessions >= constants.sessions
    return is_enough and rule.cluster.axis != MANUAL_AXIS


def host_may_promote(rule: Rule, constants: Constants = REAL) -> bool:
    if not has_the_evidence(rule, constants):
        return False
    if rule.family is PREFERENCE:
        return rule.host_status == CANDIDATE
    return rule.contradictions < constants.contradictions and not rule.has_slugged_file and not rule.is_blocked


def is_exposed(rule: Rule) -> bool:
    """Contradictions would demote it."""
    return rule.host_status == CONFIRMED if rule.family is PREFERENCE else rule.has_slugged_file


def against(rule: Rule) -> str:
    return counted(rule.contradictions, "contradiction" if rule.family is PREFERENCE else "violation")


def host_demotes(rule: Rule, constants: Constants = REAL) -> bool:
    return is_exposed(rule) and rule.contradictions >= constants.contradictions


@lru_cache(8192)
def _topic(text: str) -> frozenset[str]:
    return frozenset(word.removesuffix("s")[:_STEM_LETTERS] for word in words(text) if word not in _FILLER)


def falls_to_other_topics(rule: Rule, constants: Constants = REAL) -> bool:
    """The host demotes it, but would not if it counted only the signals that share its telling words."""
    if not host_demotes(rule, constants):
        return False
    topic = frozenset().union(*(_topic(member.text) for member in rule.cluster.members))
    others = (_topic(signal.text) for signal in rule.opposing)
    unrelated = sum(len(topic & other) < max(1, _SHARED_SHARE * min(len(topic), len(other))) for other in others)
    return rule.contradictions - unrelated < constants.contradictions
