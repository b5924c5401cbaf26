"""What someone asks the library, taken apart."""

import re
from typing import Literal

from msgspec import Struct

from mindpack.errors import UsageError
from mindpack.library import stacks
from mindpack.records.spelling import task_type_name
from mindpack.text.words import content_words

#: Text past this is not read.
MOST_CHARS = 8000

#: Words that say that work is being done or advice is wanted, but not on what.
_DOING = re.compile(
    r"""\b(?:implement(?:ing)?|writ(?:e|ing)|build(?:ing)?|add(?:ing)?|creat(?:e|ing)|mak(?:e|ing)|design(?:ing)?
    |develop(?:ing)?|set(?:ting)?\ up|work(?:ing)?\ on|put(?:ting)?|us(?:e|ing)|want|need|going|trying|let|help
    |tell|explain|describe|show|give|best|good|pitfalls?|gotchas?|mistakes?|watch\ out|go\ wrong|failure\ modes?)\b""",
    re.IGNORECASE | re.VERBOSE,
)
#: As in "Rename the column" and "Speed up our build".
_COMMAND = r"(?:fix|handle|debug|prevent|avoid)\ |[a-z]+\ (?:(?:up|out|down)\ )?(?:the|an?|our|my|this|these|all)\ "
_TASK = re.compile(
    rf"\W*(?:(?:i|we|how|what|my|our|please|(?!missing|spring|string|floating)[a-z]{{2,}}ing)\b|{_DOING.pattern}|{_COMMAND})",
    re.IGNORECASE | re.VERBOSE,
)
#: The words of advisories.
_FLAW = re.compile(
    r"""\b(?:vulnerab|attack|allows\b|cve-|bypass|injection|malicious|crafted|arbitrary|exposure|expose[sd]|disclos
    |improper|incorrect|insecure|insufficient|inadequate|unsafe|unauthori[sz]ed|unauthenticated|uncontrolled
    |unrestricted|traversal|forgery|pollution|overflow|escalation|smuggling|spoof|cross.site|denial.of.service
    |leak(?:s|age)\b|privilege|corrupt|exhaust|hijack|takeover|side.channel|misconfig|security.issue
    |code.execution|out.of.bounds|after.free|use.of\b|poisoning
    |(?:xss|csrf|ssrf|xxe|rce|redos|dos)\b)""",
    re.IGNORECASE | re.VERBOSE,
)
_FIRST_PERSON = re.compile(r"\W*(?:i|we|how)\b", re.IGNORECASE)
#: No advisory's summary talks like this.
_PERSONAL = re.compile(r"\b(?:I(?=[ '’])|(?i:my|we|our|you|please|thanks?)\b(?![-./]\w))|\?(?: |$)")
_CWE = re.compile(r"\bCWE[- ]?([0-9]{1,6})\b", re.IGNORECASE)


class Inquiry(Struct, frozen=True):
    #: All that was said of the subject.
    text: str
    #: The same with the domain, and without language names and empty verbs unless that is all there is.
    subject: str
    #: Whether it reads like work that is planned or a topic, a security flaw, or some other statement.
    sort: Literal["task", "flaw", "statement"]
    task_type: str
    domain: str
    languages: tuple[str, ...]
    frameworks: tuple[str, ...]
    #: The classes that it names by number.
    classes: tuple[str, ...]


def ask(
    text: str,
    *,
    task_type: str | None = None,
    language: str | None = None,
    framework: str | None = None,
    domain: str | None = None,
    pattern: str | None = None,
) -> Inquiry:
    """A language or framework that is given goes before those that the text names, and a framework implies its own."""
    task_type, language, framework, domain, pattern = (
        (value or "").strip()[:200] for value in (task_type, language, framework, domain, pattern)
    )
    text = f"{text[:MOST_CHARS]} {pattern}".strip()
    if not (text or language or framework or domain):
        raise UsageError("There is no question.", 'Say what you are about to do, as in "adding a password reset".')
    named = [stacks.stack_name(name) for name in (language, framework) if name]
    said = stacks.named_in(text)
    # Node.js is often given as a framework, and Rails as a language.
    frameworks = [name for name in named if name in stacks.FRAMEWORKS] or [n for n in said if n in stacks.FRAMEWORKS]
    languages = [name for name in named if name in stacks.LANGUAGES]
    if language and named[0] not in stacks.FRAMEWORKS:
        languages = [named[0]]
    if framework and named[-1] not in stacks.LANGUAGES:
        frameworks = [named[-1]]
    implied = [stacks.FRAMEWORKS[name].language for name in frameworks if name in stacks.FRAMEWORKS]
    languages = languages or [*(name for name in said if name in stacks.LANGUAGES), *filter(None, implied)]
    task = domain or _TASK.match(text) or _PERSONAL.search(text) or len(text.split()) < 3
    flaw = _FLAW.search(text) and not _FIRST_PERSON.match(text)
    subject = f"{_DOING.sub(' ', stacks.without_languages(text))} {domain}"
    return Inquiry(
        text=text,
        subject=subject if content_words(subject) else " ".join((*frameworks, *languages)),
        sort="flaw" if flaw else "task" if task else "statement",
        task_type=task_type_name(task_type) if task_type else "",
        domain=domain,
        languages=tuple(dict.fromkeys(languages)),
        frameworks=tuple(frameworks),
        classes=tuple(f"CWE-{int(number)}" for number in _CWE.findall(text)),
    )
