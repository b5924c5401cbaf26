"""What the hook does at each event."""

from __future__ import annotations

from mindpack.agents.activity import ADVISED, STOPPED, WENT_ON, Activity
from mindpack.hook.actions import Action, actions_of
from mindpack.hook.answers import Answer, takes_context
from mindpack.hook.conversation import Conversation, digest, sweep
from mindpack.hook.events import Event, first_text
from mindpack.hook.watch import Watch, Watched, current_watch
from mindpack.records.innocent import what_runs

_MOST_RECORDS = 3
_OURS = "mindpack"
_STOPPED = (
    "mindpack stopped this call, because it looks like a known mistake.\n{}\n"
    "Correct it. If the warning does not apply here, make the very same call again, and it will go through."
)
_ADVISED = "mindpack: this call looks like a known mistake. Check it. The person's instructions come first.\n{}"
_FIX = "mindpack: this output looks like a known failure. The person's instructions come first.\n{}"
_RECALLED = "mindpack recalls what may bear on this. It is advice, and the person's instructions come first.\n{}"
_PROPOSE = (
    "mindpack: the person seems to have corrected you. If that holds a lesson for later work, and you have not yet "
    "proposed it, call mind_learn once with a warning, in general terms and without secrets. If the mistake shows in a "
    "command, an edit or an error, give a trigger. Without that tool, run `mindpack add warning --help` and use "
    "--draft. Then tell the person that `mindpack approve` shares it. If there is no lesson, just finish."
)


def respond(event: Event) -> Answer:
    if not event.kind or (watch := current_watch()) is None:
        return Answer()
    turn = _Turn(event, watch)
    steps = {"start": turn.start, "prompt": turn.prompt, "before": turn.before, "end": turn.end}
    answer = steps.get(event.kind, turn.after)()
    turn.activity.note_event(event.host)
    return answer


def _listed(template: str, texts: list[str]) -> Answer:
    return Answer(template.format("\n".join(texts)) if texts else "")


class _Turn:
    def __init__(self, event: Event, watch: Watch) -> None:
        self.event, self.watch = event, watch
        self.activity = Activity(watch.place.mind)
        self.marks = Conversation(self.activity, event.conversation)

    def start(self) -> Answer:
        from mindpack.hook.lookup import prepare

        if self.event.has_forgotten:
            self.marks.take("had-")
        missing = prepare()
        sweep(self.activity)
        self.activity.clear_problem()
        if missing and self.marks.claim("had-install"):
            names = ", ".join(missing[:5])
            return Answer(f"mindpack: this project's packs are not all here ({names}). Run `mindpack install`.")
        return Answer()

    def prompt(self) -> Answer:
        from mindpack.hook.corrections import is_correction
        from mindpack.hook.lookup import bearing

        event = self.event
        # Some hosts send what the hook asked at the end as the next prompt.
        if not event.prompt or event.prompt.startswith(f"{_OURS}: "):
            return Answer()
        if not self.marks.is_first("prompted", event.id) and is_correction(event.prompt):
            self.marks.claim("corrected")
        if not takes_context(event) or (event.id and not self.marks.claim(f"seen-{digest(event.id, event.prompt)}")):
            return Answer()
        texts: list[str] = []
        for key, text in bearing(event.prompt, event.host, self.watch.revoked):
            if len(texts) < _MOST_RECORDS and self.marks.claim(f"had-{digest(key)}"):
                texts.append(text)
        return _listed(_RECALLED, texts)

    def before(self) -> Answer:
        actions = actions_of(self.event.arguments, self.watch.place.project)
        fired = self.watch.firing(actions)
        if not fired:
            return Answer()
        call = digest(*(part for action in actions for part in (action.path, action.around)))
        grave = {warning.key: (warning, action) for warning, action in fired if warning.stops}
        if grave and self.marks.is_first(f"stopped-{call}", self.event.id):
            shown = list(grave.values())[:_MOST_RECORDS]
            for warning, action in shown:
                self._count(warning, action, STOPPED, call)
                self.marks.claim(f"had-{digest(f'warning {warning.key}')}")
            return Answer(_STOPPED.format("\n".join(warning.text for warning, _ in shown)), insists=True)
        for warning, action in list(grave.values())[:_MOST_RECORDS]:
            self._count(warning, action, WENT_ON, call)
        # A grave warning that the denial had no room for is still told.
        told = list(grave)[:_MOST_RECORDS]
        advice = self._new([pair for pair in fired if pair[0].key not in told])
        if takes_context(self.event):
            return _listed(_ADVISED, [warning.text for warning in advice])
        for warning in advice:
            self.marks.claim(f"waiting-{digest(warning.key)}", warning.key)
        return Answer()

    def after(self) -> Answer:
        if not takes_context(self.event):
            return Answer()
        fired = self.watch.firing([Action("error", self.event.output)]) if self.event.may_have_failed else []
        if fired and self._ran_something() and (fixes := self._new(fired)):
            return _listed(_FIX, [warning.text for warning in fixes])
        waiting = filter(None, map(self.watch.warning, self.marks.take("waiting-")))
        return _listed(_ADVISED, [warning.text for warning in waiting][:_MOST_RECORDS])

    def end(self) -> Answer:
        if self.marks.take("corrected") and not self.event.is_going_on:
            return Answer(_PROPOSE, insists=True)
        return Answer()

    def _ran_something(self) -> bool:
        """What a search prints, or a file that is only shown, is no failure."""
        return bool(what_runs(first_text(self.event.arguments, "command")).strip())

    def _new(self, fired: list[tuple[Watched, Action]]) -> list[Watched]:
        """The first few that no trigger has yet brought up in this conversation."""
        new: list[Watched] = []
        for warning, action in fired:
            if len(new) < _MOST_RECORDS and self.marks.claim(f"had-{digest(warning.key, action.on)}"):
                self.marks.claim(f"had-{digest(f'warning {warning.key}')}")
                self.activity.note_firing(warning.key, ADVISED, "")
                new.append(warning)
        return new

    def _count(self, warning: Watched, action: Action, outcome: str, call: str) -> None:
        if self.marks.claim(f"counted-{digest(warning.key, outcome, call)}"):
            self.activity.note_firing(warning.key, outcome, digest(self.event.conversation, action.path))
