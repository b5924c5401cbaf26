"""The questions in teaching_log.jsonl."""

from msgspec import Struct

from mindpack.records import lenient
from mindpack.records.kinds import Data

_QUESTIONS = ("question", "questions", "questions_asked", "follow_up_questions", "student_questions")
_ANSWERS = ("answer", "remediation", "explanation", "explanation_given")


class Question(Struct, frozen=True, gc=False):
    text: str
    #: The session that it was asked in, or else its line.
    session: str
    topic: str = ""
    answer: str = ""
    tags: tuple[str, ...] = ()
    time: float = 0.0


def read_questions(data: Data, line: int) -> list[Question]:
    """The architecture names no fields for this file, so the usual names are all read."""
    session = lenient.text(data.get("session_id")) or f"line-{line}"
    topic = lenient.text(data.get("topic") or data.get("concept"))
    answer = next((text for name in _ANSWERS if (text := lenient.text(data.get(name)))), "")
    tags, time = lenient.texts(data.get("domain_tags")), lenient.seconds(data.get("timestamp"))
    asked = dict.fromkeys(text for name in _QUESTIONS for text in lenient.texts(data.get(name)))
    return [Question(text, session, topic, answer, tags, time) for text in asked]
