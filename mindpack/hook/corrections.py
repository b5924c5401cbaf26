"""Whether a prompt corrects the agent. It goes by English phrases, and the agent judges whether there is a lesson."""

import re

#: Only the start counts: what follows is often a pasted log.
_START_CHARS = 600
_QUOTED = r"(?s)```.*?(?:```|$)|`[^`\n]*`|\"[^\"\n]*\""
_PHRASES = (
    r"^(?:no|nope|wrong|stop|wait)\s*[,.!:;-](?!\s*(?:thanks|thank you|that's (?:all|fine|it)|go ahead|never ?mind))",
    r"^no (?:don't|do not|use|we|you|not)\b",
    r"\b(?:that|this|it)(?:'s| is| was) (?:wrong|incorrect|not (?:right|correct|how|what (?:i|we)))\b",
    r"\b(?:i|we)(?:'ve| have)? (?:already |just )?(?:told you|said (?:not|no|to|don't|never))\b",
    r"\byou (?:just |still )?(?:forgot|broke|missed|ignored|keep|always|shouldn't|should not|should have|should've"
    r"|should never|must not|must never|were supposed to|weren't supposed to|did it again)\b",
    r"\bwhy (?:did|would) you\b|\bhow many times\b",
    r"\b(?:don't|do not|never) (?:ever )?do (?:that|this|it)\b|\b(?:don't|do not) ever\b",
    r"\bwe (?:never|always|don't use|do not use|don't do)\b",
    r"\b(?:from now on|in (?:the )?future,|next time,|going forward,)",
    r"(?:^|[.!] )(?:please )?(?:stop (?:using|adding|doing|putting|writing)|(?:undo|revert) (?:that|this))\b",
    r"(?:^|[.!,] )(?:please )?(?:use [^,.\n]{1,40}, not|(?:never|don't|do not) use)\b",
)


def is_correction(prompt: str) -> bool:
    text = re.sub(_QUOTED, "X", prompt[:_START_CHARS]).lower().replace("’", "'")
    return bool(re.search("|".join(_PHRASES), text.replace("dont", "don't")))
