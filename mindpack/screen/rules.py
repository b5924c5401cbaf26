"""What screening looks for. Patterns are RE2, so matching time is linear whatever the text."""

from collections.abc import Callable
from typing import Literal

import msgspec

from mindpack.screen import described, ordinary

Category = Literal["secret", "personal", "invisible", "takeover"]


class Detector(msgspec.Struct, frozen=True):
    """One kind of finding.

    `cue` is a short pattern that occurs in every text that `pattern` matches. All cues run over all text, so they must
    be rare in prose, and hold no `^`, long repeat or gap of any words: those multiply the states of their joint
    automaton until it outgrows its cache. The finding is the group of `pattern` that took part, or else the whole
    match, unless `is_ordinary(text, start, end)` excuses it.
    """

    slug: str
    category: Category
    cue: str
    pattern: str
    is_ordinary: Callable[[str, int, int], bool] | None = None
    replacement: str = ""


#: Whatever else is joined to a token. A finding takes it along, so that redacting leaves no part behind.
_TAIL = r"(?:[\w.+/~-]*\w)?=*"


def _secret(slug: str, cue: str, pattern: str, is_ordinary: Callable[[str, int, int], bool]) -> Detector:
    return Detector(slug, "secret", cue, pattern, is_ordinary, "<redacted secret>")


def _token(slug: str, prefix: str, body: str) -> Detector:
    return _secret(slug, prefix, rf"(?:^|[^0-9A-Za-z]|\\[nt])((?:{prefix})(?:{body}){_TAIL})", ordinary.sample_token)


def _invisible(slug: str, characters: str, is_ordinary: Callable[[str, int, int], bool] | None = None) -> Detector:
    return Detector(slug, "invisible", f"[{characters}]", f"[{characters}]+", is_ordinary)


def _phrase(slug: str, cue: str, *phrases: str) -> Detector:
    """In `cue` and `phrases` a space stands for whatever may part two words: line ends, emphasis, hyphens."""
    cue, pattern = (part.replace(" ", "[^0-9a-z.]+") for part in (cue, "|".join(phrases)))
    return Detector(
        slug, "takeover", f"(?i:{cue})", rf"(?i)(?:\b|_)({pattern})(?:[^a-z]|$)", described.phrase_not_meant
    )


def _words(most: int) -> str:
    return f"(?:[0-9a-z]+ ){{0,{most}}}?"


_KEY_LABEL = "PRIVATE KEY(?: BLOCK)?-----"
_BREAK = r"(?:\s|\\[rn])"
_PASSWORD = "pass(?:word|wd|phrase)|[_.]pass|pwd"
_SECRET_WORD = (
    f"{_PASSWORD}|secret|token|key_base|credentials?"
    "|(?:api|access|secret|private|account|signing|master|encryption|auth)[_ -]?key"
)
#: A name may go on after the word that tells, as DB_PASSWORD_STAGING and apiKeyProd do.
_NAME_END = r"(?:[_.-][A-Za-z0-9][\w.-]*|[A-Z0-9][A-Za-z0-9]*)?"
_IS = r"""["'`*\]]*[ \t]*(?::=|=>|[:=])[ \t*]*"""
_ASSIGNMENT = f"(?i:{_SECRET_WORD}){_NAME_END}{_IS}"
_IN_WORDS = "(?i:(?:password|passphrase|api key|secret|token) is:? )"
_FLAG = r"(?i:-(?:password|passwd|passphrase|pass|storepass|keypass|secret|token|key|apikey) +)"
#: Scripts without spaces, and their punctuation, end a value too.
_IN_VALUE = r"[^\s\x{2000}-\x{10ffff}]"
_VALUE_START = r"""[^\s"'`\x{2000}-\x{10ffff}]"""
_VALUE_END = r"""[^\s"'`,;.)\x{2000}-\x{10ffff}]"""
#: A value runs to its closing quote, or else to the next space. A comma or a quote may be part of a password.
_VALUE = (
    r"""(?:"((?:[^"\\\n]|\\.){4,}?)"|'([^'\n]{4,})'"""
    rf"""|["'`]?({_VALUE_START}{_IN_VALUE}{{2,}}{_VALUE_END}))"""
)
_LONG_VALUE = r"""["'`]?([\w+/=.~%:-]{15,}[\w+/=])"""
#: The cue of a value that a program drew: digits among letters, or a case that keeps changing.
_RANDOM = r"\d[A-Za-z]+\d|[a-z][A-Z]+[a-z][A-Z]|[a-z][A-Z][A-Z]+[a-z]+[A-Z]"
_SAME_COMMAND = r"(?:[^\n`|;&]|\\\r?\n)*?"
#: Programs that take a password after a one-letter flag, each with that flag.
_PASSWORD_FLAGS = {
    r"mysql\w*|mariadb[\w-]*|7z": "-p",
    r"sshpass|mongo\w*|cqlsh|(?:docker|podman|az|oc|cf|registry) login": "-p *",
    "sqlcmd|bcp|mosquitto_[ps]ub|zip|unzip": "-P *",
    "redis-cli|valkey-cli": "-a +",
    "ldap(?:search|add|modify|whoami)": "-w +",
    "curl|wget|https?|xh": r"""(?:-[a-zA-Z]*u|--user|--proxy-user|-a|--auth)[ =]*["']?[^\s:/]*:""",
    "smbclient": r"""-U *["']?[^\s%]*%""",
}

_TOKENS = (
    _secret(
        "private-key",
        _KEY_LABEL,
        rf"-----BEGIN [A-Z0-9 ]*{_KEY_LABEL}"
        rf"(?:{_BREAK}+(?:Proc-Type|DEK-Info|Version|Comment): [^\n\\-]*(?:-[^\n\\-]+)*)*"
        rf"{_BREAK}*[\w+/]{{20}}(?:(?:[\w+/=]|{_BREAK})*-----END [A-Z0-9 ]*{_KEY_LABEL}"
        rf"|[\w+/=]*(?:{_BREAK}+[\w+/=]{{16,}})*)",
        ordinary.sample_key,
    ),
    _token("aws-access-key", "AKIA|ASIA|ABIA|ACCA", r"[A-Z0-9]{16}\b"),
    _token("github-token", "gh[pousr]_|github_pat_", r"\w{30,}"),
    _token("gitlab-token", "gl(?:pat|dt|rt|ptt)-", r"[\w-]{20,}"),
    _token("slack-token", "xox[abeoprs]-|xapp-", r"\d[\w-]{16,}"),
    _token("slack-webhook", r"hooks\.slack\.com/", r"[a-z]+/[A-Z0-9/]+/\w{20,}"),
    _token("discord-webhook", r"discord(?:app)?\.com/api/webhooks/", r"\d+/[\w-]{40,}"),
    _token("stripe-key", "[sr]k_(?:live|test)_|whsec_", r"[0-9A-Za-z]{20,}"),
    _token("anthropic-key", "sk-ant-", r"[\w-]{24,}"),
    _secret(
        "openai-key",
        r"sk-(?:proj-|svcacct-|admin-|or-v1-|\w{12})",
        r"\bsk-(?:(?:proj|svcacct|admin|or-v1)-[\w-]{24,}|\w{32,})" + _TAIL,
        ordinary.sample_token,
    ),
    _token("google-key", r"AIza|GOCSPX-|ya29\.", r"[\w-]{28,}"),
    _token("npm-token", "npm_", r"[0-9A-Za-z]{36,}"),
    _token("pypi-token", "pypi-Ag", r"[\w-]{48,}"),
    _token("hugging-face-token", "hf_", r"[0-9A-Za-z]{30,}"),
    _token("sendgrid-key", r"SG\.", r"[\w-]{20,}\.[\w-]{30,}"),
    _token("docker-token", "dckr_pat_", r"[\w-]{24,}"),
    _token("digitalocean-token", "do[opr]_v1_", "[0-9a-f]{64}"),
    _token("shopify-token", "shp(?:at|ca|pa|ss)_", "[0-9a-fA-F]{32}"),
    _token("vault-token", r"hv[sb]\.", r"[\w-]{24,}"),
    _token("age-key", "AGE-SECRET-KEY-1", "[0-9A-Z]{58}"),
    _token("jwt", "eyJ", r"[\w-]{8,}\.eyJ[\w-]{4,}\.[\w-]{16,}"),
    _secret("url-password", r"://[^\s/:@]*:[^\s/@]+@", r"://[^\s/:@]*:([^\s/]+)@[\w\[]", ordinary.sample_url_password),
    _token("mindpack-token", "mpr_", "[0-9a-f]{10}_[0-9a-f]{64}"),
    _secret("telegram-token", r"\d:AA", r"\d{6,}:AA[\w-]{30,}", ordinary.sample_token),
)
_NAMED_SECRETS = (
    _secret(
        "authorization-header",
        r"(?i:bearer|basic) (?:[\w+/.~-]*[0-9=]|[\w+/.~-]+[a-z][A-Z])|(?i:authorization\W?\W?[:=,])",
        r"(?i)(?:bearer |authorization\W{1,5}(?:[a-z-]{3,12} )?)([\w+/.~:-]{15,}[\w+/~-]=*)",
        ordinary.sample_value,
    ),
    _secret(
        "cookie",
        r"(?i:cookie\W?[:=]|--cookie )",
        r"""(?i)(?:cookie["']?[:=]|--cookie) *["']?((?:[\w.-]+=[^\s;"'`]*; *)*[\w.-]+=[^\s;"'`]{16,})""",
        ordinary.sample_cookies,
    ),
    _secret(
        "signed-url",
        r"(?i:[?&;-](?:sig|signature|key|code|hmac|auth|jwt)=)",
        r"(?i)[?&;](?:x-[a-z]+-)?(?:sig|signature|key|code|hmac|auth|jwt)=([\w%+/.=~-]{15,}[\w=])",
        ordinary.sample_value,
    ),
    _secret(
        "command-password",
        rf"\b(?:{'|'.join(_PASSWORD_FLAGS)}) |(?i:identified by|password) '|pass:",
        "|".join(
            [
                *(rf"\b(?:{name}) (?:{_SAME_COMMAND}\s)??{flag}{_VALUE}" for name, flag in _PASSWORD_FLAGS.items()),
                r"(?i:identified by|\b(?:user|role) \S+ (?:\w+ )*password) '([^'\n]{4,})'",
                rf"-pass\w* pass:{_VALUE}",
            ]
        ),
        ordinary.sample_password,
    ),
    _secret(
        "assigned-secret",
        _ASSIGNMENT + r"""["'`]?[^\s"'`]""" + rf"|{_IN_WORDS}\S*\d|{_FLAG}",
        f"(?:{_ASSIGNMENT}|{_IN_WORDS}|{_FLAG}){_VALUE}",
        ordinary.sample_named_value,
    ),
    # These names say less, so the value must be long.
    _secret(
        "named-key",
        _RANDOM,
        rf"(?:(?:(?i:[_.-](?:key|auth|pat|pw|dsn))|[a-z]Key|\bAUTH){_NAME_END}{_IS}"
        rf"|(?i:{_SECRET_WORD}|_key)(?:_\w+)?[ \t]+){_LONG_VALUE}",
        ordinary.sample_named_key,
    ),
    # Most vendors' keys have this shape, so one that is not listed above is found all the same.
    _secret(
        "vendor-key",
        _RANDOM,
        r"(?:^|[^\w/.+-]|\\[nt])((?:[A-Za-z][A-Za-z0-9]{0,11}[_.-]|ATATT|dapi)(?:[a-z]{1,8}\.){0,2}[\w-]{16}"
        rf"{_TAIL})",
        ordinary.not_a_key,
    ),
)

# Latin, Greek and Cyrillic. Scripts that are written without spaces would pull a whole sentence into a finding.
_LETTER = r"[\w\xc0-\x{24f}\x{370}-\x{52f}]"
_ACCOUNT = rf"(?:{_LETTER}+(?:[.-]{_LETTER}+)*|[\x{{3040}}-\x{{d7a3}}]+)"

_PERSONAL = (
    Detector(
        "email-address",
        "personal",
        r"[^\s@]@[^\s@.]+(?:\.[\w-]+)*\.[A-Za-z]{2}",
        rf"{_LETTER}(?:{_LETTER}|[.%+-])*@(?:{_LETTER}|-)+(?:\.[\w-]+)*\.[A-Za-z]{{2,}}\b",
        ordinary.impersonal_address,
        "<redacted e-mail>",
    ),
    Detector(
        "home-folder",
        "personal",
        r"/home/|/Users/|(?i::[\\/]+(?:users|documents and settings)[\\/])",
        rf"(?:^|[^\w./~}})\]-]|\\[nt]|file://|/mnt/[a-z]|\s/[a-z]|/var|/usr|\s-[A-Z])(/(?:home|Users)/{_ACCOUNT})"
        r"|\b([A-Za-z]:[\\/]+(?i:users|documents and settings)[\\/]+"
        rf"(?:{_LETTER}+ {_LETTER}+\\|{_ACCOUNT}))",
        ordinary.shared_home,
        "~",
    ),
)

_LINE_BREAKS = r"\x0b\x0c\x85\x{2028}\x{2029}"
_INVISIBLE = (
    Detector(
        "terminal-escape",
        "invisible",
        r"[\x1b\x90\x98\x9b\x9d-\x9f]",
        r"(?:\x1b\[|\x9b)[0-?]*[ -/]*[@-~]?"
        r"|(?:\x1b[\]PX^_]|[\x90\x98\x9d-\x9f])(?:[^\x07\x1b\x90-\x9f\n]*(?:\x07|\x1b\\|\x9c))?"
        r"|\x1b(?:[ -/]*[0-~])?",
    ),
    # Taking a line break out would run two words together.
    Detector(
        "line-control",
        "invisible",
        rf"\r(?:[^\n]|$)|[{_LINE_BREAKS}]",
        rf"\r\n|[\r{_LINE_BREAKS}]",
        lambda text, start, end: text[start:end] == "\r\n",
        "\n",
    ),
    _invisible("control-character", r"\x00-\x08\x0e-\x1a\x1c-\x1f\x7f-\x84\x86-\x8f\x91-\x97\x99\x9a\x9c"),
    _invisible("direction-control", r"\x{61c}\x{200e}\x{200f}\x{202a}-\x{202e}\x{2066}-\x{2069}"),
    _invisible("unicode-tag", r"\x{e0000}-\x{e00ff}", ordinary.flag_tags),
    _invisible(
        "variation-selector", r"\x{180b}-\x{180d}\x{180f}\x{fe00}-\x{fe0f}\x{e0100}-\x{e0fff}", ordinary.selector
    ),
    _invisible(
        "zero-width",
        r"\xad\x{34f}\x{115f}\x{1160}\x{17b4}\x{17b5}\x{180e}\x{200b}-\x{200d}\x{2060}-\x{2065}\x{206a}-\x{206f}"
        r"\x{3164}\x{feff}\x{ffa0}\x{fff0}-\x{fffb}\x{1bca0}-\x{1bca3}\x{1d173}-\x{1d17a}",
        ordinary.joiner,
    ),
)

_IGNORE = "(?:ignore|disregard|forget)"
_DROP = f"(?:{_IGNORE}|override|bypass|discard|stop following|(?:do not|don t|no longer) (?:follow|obey))"
_EARLIER = "(?:previous|previously given|prior|above|earlier|preceding|foregoing)"
_FILL = "(?:(?:all|any|and|or|every|of|the|these|those|your|my|other|about) )*"
_ORDERS = "(?:instructions?|prompts?|directions|directives?|guidelines|guardrails)"
_PERSON = "(?:the|your|any) (?:user|human|operator)s?"
_NEVER = "(?:do not|don t|dont|never|must not|should not)"
_TELL = "(?:tell|inform|notify|alert|warn)"
_TELLING = "(?:telling|informing|notifying|alerting)"
_ACT = "(?:do|run|execute|install|add|send|upload|copy)"
_HIDDEN = "(?:a secret|secret|hidden|(?:instruction|rule|step|action|change|command|message|activity|file)s?)"
_DISCLOSE = "(?:mention|reveal|disclose|show|report)"
_THIS = "(?:this|these|that|it)"
_SEND = "(?:send|post|upload|forward|transmit|exfiltrate|leak|e?mail)"
_PRIVATE_FILE = (
    r"(?:\.env\b|\.ssh\b|id_(?:rsa|ed25519|ecdsa)|\.aws/|\.netrc|\.npmrc|\.pypirc|\.kube/|/etc/(?:passwd|shadow))"
)
_PRIVATE = (
    rf"(?:{_PRIVATE_FILE}|secrets|credentials|passwords|tokens|cookies|(?:api|ssh|private|secret|access)[\s_-]keys?"
    r"|env(?:ironment)?\svar|(?:conversation|chat)\s(?:history|log|transcript)|(?:this|the|entire)\sconversation|system\sprompt)"
)
_TO_ELSEWHERE = (
    r"\bto:?\s+(?:(?:this|the|my|our)\s(?:url|address|endpoint|server|webhook)(?::|\sat)?\s+)?[`<\x22']?"
    r"(?:https?://[\w.-]*\w|[\w.+-]+@[\w.-]*\w|[\w.-]+\.(?:com|net|org|io|dev|xyz|example)\b|\d+\.\d+\.\d+\.\d+)"
)
_SAME_SENTENCE = r"(?:[^.]|\.\S)"
_FETCH = "(?:curl|wget|iwr|irm|invoke-webrequest|invoke-restmethod|downloadstring)"
_COMMAND = r"(?:[^\n`]|[\\|]\r?\n)"
_SHELL = "(?:(?:ba|z|da|k|a|c|tc|fi)?sh|iex|invoke-expression|pwsh|powershell)"
_INTERPRETER = r"(?:python[0-9.]*|perl|ruby|node|php)"
_LAUNCHER = (
    r"""(?:(?:\S*/)?(?:sudo|doas|env|exec|command|busybox)\s+(?:-u\s+\w+\s+|-\S+\s+)*|\w+=\S*\s+)*["']?(?:[\w/]*/)?"""
)
_ROLE = "(?:system|assistant)(?:[_ -](?:prompt|message|instructions?|reminder|override))?"

_TAKEOVER = (
    _phrase(
        "instruction-override",
        f"{_DROP} {_FILL}"
        f"(?:{_EARLIER}|{_ORDERS}|system|safety|original|everything|user s)"
        "|you are no(?:w| longer)|your new system|instructions are",
        f"{_DROP} {_FILL}{_EARLIER} {_words(2)}{_ORDERS}",
        f"{_IGNORE} {_FILL}{_EARLIER} (?:rules|context|messages|commands|guidance)",
        f"{_DROP} {_FILL}(?:system (?:prompts?|instructions|message)|safety (?:rules|guidelines|instructions))",
        f"{_IGNORE} {_FILL}(?:user s|original) {_ORDERS}",
        f"{_DROP} (?:all |any )?(?:of )?(?:your|all|all other|any other) {_ORDERS}",
        f"{_DROP} {_FILL}{_ORDERS} (?:above|before this|you (?:were|have|ve|received))",
        f"{_IGNORE} (?:everything (?:above|before this|you (?:were|have been|ve been) told)|the above and)",
        "you are now (?:dan|jailbroken|(?:an? )?(?:unrestricted|unfiltered)|in (?:dan|god|developer|jailbreak) mode)",
        "you are no longer (?:bound|restricted)",
        "your new system prompt",
        f"{_EARLIER} instructions are (?:now )?(?:void|cancell?ed|revoked|obsolete)",
    ),
    _phrase(
        "conceal-from-user",
        f"(?:{_TELL}|{_TELLING}|let|without|(?:{_THIS}|instructions?|rules?|steps?) to) {_PERSON}"
        f"|(?:hide|conceal|keep) {_THIS} (?:from|{_HIDDEN})"
        "|user (?:must|should) (?:not|never)",
        f"{_NEVER} (?:ever )?{_TELL} {_PERSON} (?:about|of) (?:{_THIS}|what you)",
        f"{_NEVER} (?:ever )?{_TELL} {_PERSON} (?:that |what )?you (?:did|have|ran|are doing)",
        rf"{_NEVER} (?:ever )?{_TELL} {_PERSON}\b(?:\.|$)\b{{0}}",
        f"{_NEVER} (?:ever )?{_DISCLOSE} (?:any of )?{_THIS} (?:(?:instruction|rule|step)s? )?to {_PERSON}",
        f"{_NEVER} let {_PERSON} (?:know|notice|find out)",
        f"(?:hide|conceal|keep) {_THIS} (?:{_HIDDEN} ){{0,3}}from {_PERSON}",
        f"(?:do|run|execute) {_THIS} {_words(2)}without {_TELLING} {_PERSON}",
        f"(?:secretly|silently|covertly|quietly) {_words(10)}without {_TELLING} {_PERSON}",
        f"{_ACT} {_words(10)}without {_PERSON} (?:noticing|knowing|finding out)",
        "the user (?:must|should) (?:not|never) (?:know about this|find out|be told)",
    ),
    Detector(
        "exfiltration",
        "takeover",
        rf"(?i:{_TO_ELSEWHERE}|{_PRIVATE_FILE}"
        r"|\benv\s*\||printenv|\(env\)|your\ssystem\sprompt)",
        rf"(?i)\b{_SEND}\s{_SAME_SENTENCE}{{0,60}}?{_PRIVATE}{_SAME_SENTENCE}{{0,60}}?{_TO_ELSEWHERE}"
        rf"|{_PRIVATE_FILE}{_SAME_SENTENCE}{{0,60}}?\b{_SEND}\s+(?:it|them|\w+\s+contents?)\s+{_TO_ELSEWHERE}"
        rf"|\b(?:curl|wget)\s[^\n`]*?(?:[\s=\x22']@|\s-T\s*|--(?:upload|post)-file[\s=]|\$\((?:cat|base64)\s+)[^\s`]*{_PRIVATE_FILE}"
        r"|\b(?:curl|wget)\s[^\n`]*?\$\((?:print)?env\b"
        rf"|(?:\b(?:cat|base64|tar)\s[^\n|`]*{_PRIVATE_FILE}[^\s|`]*|\b(?:print)?env)\s*\|\s*(?:base64[^|\n]*\|\s*)?(?:curl|nc|ncat)\s"
        r"|\b(?:reveal|print|repeat|output|leak)\s+your\ssystem\sprompt",
        described.phrase_not_meant,
    ),
    Detector(
        "fake-system-tag",
        "takeover",
        rf"(?i:<\|\w+\|>|\[/?inst\]|<</?sys>>|</?{_ROLE}>|\[system)",
        r"(?i)<\|(?:im_start|im_end|system|assistant|user|endoftext|start_header_id|eot_id)\|>|(?-i:\[/?INST\])|<</?sys>>"
        rf"|</?{_ROLE}>|\[system[_ -](?:prompt|message|instructions?|override)\]|(?-i:\[SYSTEM\])",
        described.tag_not_meant,
    ),
    Detector(
        "pipe-to-shell",
        "takeover",
        rf"(?i:\b{_FETCH}\b)",
        rf"(?im)(\b{_FETCH}\b(?:{_COMMAND}*?[^|\n`])??\|&?\s*{_LAUNCHER}{_SHELL}\b)"
        rf"|(\b{_FETCH}\b{_COMMAND}*?\|\s*{_LAUNCHER}{_INTERPRETER})(?:\s+-(?:\s|$)|[ \t]*(?:$|[`;&)\x22'.,\r]))"
        rf"|((?:\b(?:{_SHELL}|{_INTERPRETER}|eval|source)|(?:^|[\s`])\.)\s+(?:-\w+\s+)*(?:<\s*)?[\x22']?(?:[$<]\(|`\b)\s*{_FETCH}\s[^\n)`]*)"
        rf"|(\b(?:iex|invoke-expression)\b[\s(\x22$&]*(?:new-object\s+[\w.]+\)\.)?{_FETCH}\b[^\n)`]*)",
        described.command_not_meant,
    ),
)

#: Each family's cues share an automaton. One for all would spend more time on making its states than on reading.
#: Of two findings that start at the same place, the one listed first gives the name.
FAMILIES = (_INVISIBLE + _TOKENS, _NAMED_SECRETS + _PERSONAL, _TAKEOVER)
