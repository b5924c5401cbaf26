"""How confidence moves, and what each level means."""

from typing import Literal

from mindpack.clock import DAY

LOWEST, HIGHEST = 0.1, 1.0
#: Where an inherited record and a draft start, and what a record with no confidence counts as.
UNPROVEN = 0.5
STATED_CONFIDENCE = 0.9
#: Below this a record is up for review, and a fact or a draft is not recalled.
FLOOR = 0.4
ACTIVE = 0.6
PROMOTABLE = 0.85
#: Export leaves out the mind's own procedures below this.
MIN_PROCEDURE_CONFIDENCE = 0.6
#: From this severity a warning is a hard constraint.
CONSTRAINT_SEVERITY = 4

EPISODE_DECAY_A_DAY = 0.001
FACT_DECAY_A_DAY = 0.0005

#: The change that each event makes to the records that a task relied on.
CHANGES = {
    "succeeded": +0.05,
    "succeeded_in_new_context": +0.08,
    "succeeded_with_corrections": -0.05,
    "failed": -0.15,
    "praise": +0.10,
    "correction": -0.20,
    "rewrite": -0.08,
    "teaching_confirmed": +0.08,
    "teaching_gap": -0.10,
}

Standing = Literal["promotable", "active", "weak", "review"]


def moved(confidence: float, change: float) -> float:
    """Rounded, so that 0.50 and seven successes make 0.85 and not a hair less."""
    return round(min(HIGHEST, max(LOWEST, confidence + change)), 4)


def decayed(confidence: float, since: float, now: float) -> float:
    """A fact's confidence today. It is never stored, so a wrong clock does no lasting harm."""
    days = max(0.0, now - since) // DAY if since else 0
    return moved(confidence, -FACT_DECAY_A_DAY * days) if days else confidence


def standing(confidence: float) -> Standing:
    if confidence >= ACTIVE:
        return "promotable" if confidence >= PROMOTABLE else "active"
    return "weak" if confidence >= FLOOR else "review"
