"""Whether a prompt corrects the agent. It goes by English phrases, and the agent judges whether there is a lesson."""

import re

#: Only the start counts: what follows is often a pasted log.
_START_CHARS = 600
_QUOTED = r"(?s)```.*?(?:```|$)|`[^`\n]*`|\"[^\"\n]*\""
#: Each under words of which it needs one, so that a prompt without them compiles nothing.
_PHRASES = {
    "no|wrong|stop|wait": r"^(?:no|nope|wrong|stop|wait)\s*[,.!:;-]"
    r"(?!\s*(?:thanks|thank you|that's (?:all|fine|it)|go ahead|never ?mind))|^no (?:don't|do not|use|we|you|not)\b",
    "wrong|incorrect|not ": r"\b(?:that|this|it)(?:'s| is| was) "
    r"(?:wrong|incorrect|not (?:right|correct|how|what (?:i|we)))\b",
    "told you|said ": r"\b(?:i|we)(?:'ve| have)? (?:already |just )?(?:told you|said (?:not|no|to|don't|never))\b",
    "you": r"\byou (?:just |still )?(?:forgot|broke|missed|ignored|keep|always|shouldn't|should not|should have"
    r"|should've|should never|must not|must never|were supposed to|weren't supposed to|did it again)\b"
    r"|\bwhy (?:did|would) you\b|\bhow many times (?:do|have|must) i\b",
    "don't|do not|never|always": r"\b(?:don't|do not|never) (?:ever )?do (?:that|this|it)\b|\b(?:don't|do not) ever\b"
    r"|\bwe (?:never|always|don't use|do not use|don't do)\b|(?:^|[.!,] )(?:please )?(?:never|don't|do not) use\b",
    "now on|future,|time,|forward,": r"\b(?:from now on|in (?:the )?future,|next time,|going forward,)",
    "stop |undo |revert ": r"(?:^|[.!] )(?:please )?"
    r"(?:stop (?:using|adding|doing|putting|writing)|(?:undo|revert) (?:that|this))\b",
    ", not": r"(?:^|[.!,] )(?:please )?use [^,.\n]{1,40}, not\b",
}


def is_correction(prompt: str) -> bool:
    text = prompt[:_START_CHARS].lower().replace("’", "'").replace("dont", "don't")
    likely = [phrase for words, phrase in _PHRASES.items() if any(word in text for word in words.split("|"))]
    return any(re.search(phrase, re.sub(_QUOTED, "x", text)) for phrase in likely)
