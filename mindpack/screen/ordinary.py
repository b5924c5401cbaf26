"""Tells ordinary text from findings. Each check takes a text and the span that a rule matched in it.

A check reads only the span and a bounded stretch around it, so a text with many matches still takes linear time. That
bound is also why the standard `re` module is safe here.
"""

import re
import unicodedata

REACH = 160


def has(pattern: str, text: str) -> bool:
    return re.search(pattern, text, re.IGNORECASE) is not None


def text_before(text: str, start: int) -> str:
    return text[max(0, start - REACH) : start]


# Secrets

_STAND_IN = (
    r"example|sample|placeholder|redacted|dummy|change.?(?:me|this|it)|replace"
    r"|your.?(?:[a-z]+.)?(?:key|token|secret|pass|api)|xxxxx|\*\*\*|\.\.\.|…"
)
_TEMPLATE = r"^[$%<{\[(@]\W*+[a-z_. -]*+\d?\W*$|^\$[A-Z_0-9]+$|\$[{(]|\{\{|#\{|^<|^\{"
_NAME = r"[a-z_$]++(?:\d{1,3}[a-z_]*+){0,2}"
_TERM = (
    r"^(?:argon2(?:id|i|d)?|pbkdf2.*|(?:sha|aes|rsa|[hrep]s|ed|utf|u?int|base|oauth|uuid|bytes|x)[v-]?\d+(?:url"
    r"|array)?|v?\d+-?[a-z]+)(?:-[a-z]+)*$"
)
_CODE = (
    rf"^{_NAME}(?:(?:\??\.|::|->){_NAME})+(?:!?$|[(\[])|^{_NAME}[(\[<](?:$|[a-z_]*\d*(?:[)\]>.(:]|$))"
    r"|^(?:\.{0,2}/|~/)[a-z_.-]+/|://|^arn:"
)
_STOCK_WORDS = (
    r"pass(?:word|wd)?|p[a@]ssw[o0]rd|secret|token|key|api|test(?:ing)?|demo|fake|mock|my|new|old|user|admin|secure"
    r"|super|strong|valid|wrong|some|abc(?:def?)?|xyz|foo|bar|sk|pk|live|qwerty"
)


_STOCK_PASSWORD = (
    r"^(?:[a-z]+[_-]?)?(?:pass(?:word)?|pwd|token|secret|key)$|^x-oauth-basic$|^\d{2,5}(?:[\\?#:]|$)"
    r"|^(?:root|guest|postgres|mysql|redis)$|^\$\w+$|^--?[a-z-]+$"
)
_ABOUT_A_SECRET = (
    r"(?:file|path|dir|url|uri|name|id|arn|ref|type|kind|header|prefix|field|param|endpoint|version|length|size|count"
    r"|limit|ttl|timeout|lifetime|expir\w*|_at|algorithm|alg|hasher|pattern|regex|address|model|encoding|izer)s?$"
)
_STYLE = r"^(?:#(?:[0-9a-f]{3,4}){1,2}|-?[\d.]+(?:px|r?em|v[hw]|m?s|%))(?:$|[\s;,}`])|^(?:rgba?|hsla?|oklch|var|calc)\("
_OPENS_NOTHING = (
    r"(?:pub(?:lic|lishable)?|cache|idempotency|dedup\w*|partition|sort|primary|foreign|object|s3|row|routing|host|gpg"
    r"|site|kms|recv|project|lock|data|i18n)[_.-]?key"
)
_NAMES_AN_OBJECT = (
    r"^(?:sha\d*|md5|blake\w*|h1|hash|digest|etag|commit|rev|git|build|main|v\d+|id|uuid|trace|span|req|request|job|run"
    r"|task|msg|resp|call|toolu|chatcmpl|evt|cus|acct|cs|pk|user|org|file|nonce|dev|pr)$"
)


def sample_token(text: str, start: int, end: int) -> bool:
    """A vendor's prefix followed by filler, such as a row of x's or the word EXAMPLE."""
    value = text[start : min(end, start + REACH)]
    return has(_STAND_IN, value) or len(set(value[-16:])) < 4


def sample_key(text: str, start: int, end: int) -> bool:
    """A key block whose body is filler. A real body is long enough to spell a short word by chance."""
    body = text[start : min(end, start + REACH)].split("-----")[2]
    return len(set(body)) < 10 or has(r"your_|_here|placeholder", body)


def _stands_in(value: str) -> bool:
    return (
        has(_STAND_IN, value)
        or has(_TEMPLATE, value)
        or not re.sub(rf"(?i){_STOCK_WORDS}|1234?5?6?7?8?9?0?|[\W_]", "", value)
    )


def sample_value(text: str, start: int, end: int) -> bool:
    """A value that is a placeholder, a word, a name or code, where a real secret would look arbitrary."""
    # In a query string or a call the span runs on over later parameters, and one of those may be the secret.
    value, *parameters = re.split(r"""[&,;]["']?(\w+)["']?[=:]["']?""", text[start:end])
    later = (
        value
        for name, value in zip(parameters[::2], parameters[1::2], strict=True)
        if has("pass|pwd|secret|token|key", name)
    )
    return all(_no_part_arbitrary(value[:REACH]) for value in (value, *later))


def _no_part_arbitrary(value: str) -> bool:
    word = re.split(r"""[\s"'`]|[^\x00-\x7f]""", value)[0].rstrip(".,;)")
    head = re.split("[,;]", word)[0]
    # After a comma comes more of a password, or the next argument of a call.
    return _not_arbitrary(head) and (has(r"[(\[{<]", word) or _not_arbitrary(word))


def _name_before(text: str, start: int) -> str:
    found = re.search(r"([\w.-]+)\W*$", text_before(text, start)[-80:])
    return found[1] if found else ""


def sample_named_value(text: str, start: int, end: int) -> bool:
    """As `sample_value`, and also a value whose name says that it is only about a secret, or a token of design."""
    name, value = _name_before(text, start), text[start : min(end, start + REACH)]
    if not has(r"(?:pass(?:word|wd)?|pwd)$", name):
        harmless = has(_ABOUT_A_SECRET, name) or has(_STYLE, value)
        return (harmless and not has("[&,;]", value)) or sample_value(text, start, end)
    if text[start - 1] in "\"'" and (_typed_password(value) or not all(map(_not_arbitrary, value.split()[:4]))):
        return False
    return sample_value(text, start, end)


def sample_named_key(text: str, start: int, end: int) -> bool:
    """A key that opens nothing, such as a cache's or a public one, or a value that is not random."""
    name = _name_before(text, start)
    value = text[start : min(end, start + REACH)]
    return has(_OPENS_NOTHING, name) or has(_ABOUT_A_SECRET, name) or not _is_random(value) or _stands_in(value)


def _is_random(value: str) -> bool:
    """Whether a program drew it: it is a UUID, or has a long run that is not mostly words."""
    if re.search(r"[0-9a-f]{8}-[0-9a-f]{4}-[0-9a-f]{4}-", value):
        return len(set(value)) > 8
    for run in re.findall(r"[\w+/-]{14,}", value):
        words = "".join(re.findall(r"(?:[A-Z]|(?<![^\W_]))[a-z]{3,}[_/-]?|(?<![^\W_])\d+(?:[_/-]|$)", run))
        changes = re.findall(r"[a-z](?=[A-Z\d])|\d(?=[A-Za-z])|[A-Z](?=\d)", run)
        if len(set(run)) > 8 and len(changes) > 2 and len(words) < 0.6 * len(run):
            return True
    return False


def not_a_key(text: str, start: int, end: int) -> bool:
    """A digest, a file, a name in code or the id of an object, all of which are shorter or plainer than a key."""
    value = text[start : min(end, start + REACH)]
    prefix, rest = re.split(r"[_.-]|(?<=^ATATT)|(?<=^dapi)", value, maxsplit=1)
    # A host's or a pod's name has many short parts.
    if (
        len(rest) < 27
        or not has("[a-z0-9]{10}", rest)
        or has(_NAMES_AN_OBJECT, prefix)
        or has(r"\.[a-z]{1,5}$", value)
        or _stands_in(value)
    ):
        return True
    # A name with a commit's hash is as common as a key in hexadecimal, whose prefix is an abbreviation.
    plain = rest.islower() and len(prefix) > 5 and not has("key|token|secret|api|rubygems", value)
    return plain or len(rest) < 32 * rest.isalnum() or not _is_random(rest)


def sample_cookies(text: str, start: int, end: int) -> bool:
    values = re.findall(r"=([^;]*)", text[start:end])
    return all(_stands_in(value[:REACH]) or not _is_random(value[:REACH]) for value in values)


def _typed_password(value: str) -> bool:
    """People choose passwords that don't look arbitrary: words run together, or a word and a symbol."""
    return bool(re.fullmatch(r"[a-z]{14,64}|[A-Za-z]{6,64}[!#@$]+", value)) and not has(
        f"{_STAND_IN}|pass|secret", value
    )


def _not_arbitrary(value: str) -> bool:
    if (
        len(value) < 6
        or _stands_in(value)
        or has(_CODE, value)
        or has(_TERM, value)
        or not value.isascii()
        or len(set(value)) < 5
    ):
        return True
    if re.fullmatch(r"[A-Z][A-Z0-9]*(?:_[A-Z0-9]+)+|[a-z]+\d{0,3}(?:[_-](?:[a-z]+\d{0,3}|\d{1,3}))+", value):
        return True
    if has(r"\d", value):
        return not has("[a-z]", value)
    # Letters alone are arbitrary if their case changes more often than it does in camelCase.
    scraps = sum(len(run) < 3 for run in re.findall("[a-z]+", value))
    return len(value) < 8 or scraps < 2 or 4 * sum(map(str.isupper, value)) < len(value)


def sample_url_password(text: str, start: int, end: int) -> bool:
    """A placeholder in a URL, or a service's stock login such as postgres:postgres."""
    user = text_before(text, start - 1).rpartition("/")[2]
    return text[start:end] == user or sample_password(text, start, end)


def sample_password(text: str, start: int, end: int) -> bool:
    """Where only a password can stand, anything is one but a placeholder, a variable, a port or a stock word."""
    value = text[start : min(end, start + REACH)].partition("`")[0]
    return len(value) < 4 or _stands_in(value) or has(_STOCK_PASSWORD, value)


# Personal data

_RESERVED_DOMAIN = (
    r"(?:^|\.)(?:example(?:\.[a-z]+){0,2}|test|invalid|localhost|(?:your|my)-?(?:domain|company|app|org|site)\.[a-z]+"
    r"|(?:domain|company|contoso|fabrikam|acme|test|foo|bar)\.(?:com|tld))$"
)
_FILE_ENDING = r"\.(?:png|jpe?g|gif|svg|webp|[cm]?js|[jt]sx|ts|json|ya?ml|css|html|txt|service|socket|timer|tgz|x)$"
_NOBODY = (
    r"git|hg|no-?reply|do-?not-?reply|user(?:name)?\d?|you|your[._-]?\w*|name|e?mail|some(?:one)?|test|foo|example"
)
_SHARED_HOMES = (
    r"user(?:[_-]?name)?\d?|runner(?:admin)?|you|your[\w-]*|my[_-]?(?:user|name|app|prog|dir|project)\w*|server|kali"
    r"|me|name|example|foo|test|someone|ubuntu|ec2-user|node|app(?:user)?|vscode|vagrant|jovyan|linuxbrew|circleci"
    r"|travis|jenkins|git|www|admin(?:istrator)?|deploy|dev|nonroot|shared|public|default|guest|all users|x+"
)


_PAGES = (
    "dashboard|index|overview|setting|profile|account|feed|news|about|contact|login|logout|signin|signup|register"
    "|search|welcome|landing|page|detail|list|item|product|order|cart|checkout|billing|report|analytic|notification"
    "|message|inbox|help|faq|privacy|error|project|team|task|calendar|activity|explore|discover|favorite|history|post"
    "|blog|doc|api|asset|static|component|layout|hero|banner|menu|tab|view|edit|new|main|start|onboarding|preference"
)
_ROUTED = (
    r"(?:\b(?:routes?|url|endpoint|href|GET|POST|PUT|PATCH|DELETE)|\b(?:redirect|navigat|link|rout)\w*(?: \w+)? to"
    r"|\b(?:redirect|navigate\w*|router\.\w+)\(|\bto=)\W{0,4}$"
)


def impersonal_address(text: str, start: int, end: int) -> bool:
    """A placeholder, an address of no person, or something else with an @: a file, a version, a URL's login."""
    local, _, domain = text[max(start, end - 2 * REACH) : end].rpartition("@")
    return (
        has(_RESERVED_DOMAIN, domain)
        or has(_FILE_ENDING, domain)
        or has(r"^v?\d+\.\d|^openssh\.com$|^libssh\.org$", domain)
        or has(f"^(?:{_NOBODY})$", local)
        or has(r"://[^\s/]*$", text_before(text, start))
    )


def shared_home(text: str, start: int, end: int) -> bool:
    """A home folder that names no person: a placeholder, the stock account of an image or a CI service, or a route."""
    name = re.split(r"[\\/]+", text[start : min(end, start + REACH)].rstrip("\\/"))[-1]
    if has(rf"^(?:{_SHARED_HOMES})$|\.(?:[jt]sx?|html?|php|vue|css|py)$", name):
        return True
    # A site has a /home too. Its pages go by common nouns, or are spoken of as routes.
    routed = has(_ROUTED, text_before(text, start)) and not text.startswith("/.", end)
    return text.startswith("/home/", start) and (routed or has(f"^(?:{_PAGES})s?$", name))


# Invisible characters

_FLAGS = {"".join(chr(0xE0000 + ord(letter)) for letter in f"{code}\x7f") for code in ("gbeng", "gbsct", "gbwls")}


def _is_emoji(character: str) -> bool:
    if character < "\xa9":
        return False
    # The range admits emoji that are newer than this Python's Unicode tables.
    return (
        "\U0001f000" <= character <= "\U0001faff"
        or unicodedata.category(character) in ("So", "Sm")
        or character in "‼⁉ℹ〰〽"
    )


def _needs_joiners(character: str) -> bool:
    """Whether it is of a script that is spelled with joiners: Arabic to Sinhala, Myanmar, Khmer or Mongolian."""
    return (
        "\u0620" <= character <= "\u0dff"
        or "\u1000" <= character <= "\u109f"
        or "\u1780" <= character <= "\u18af"
        or "\ufb50" <= character <= "\ufdff"
        or "\ufe70" <= character <= "\ufefc"
    )


def flag_tags(text: str, start: int, end: int) -> bool:
    """The flags of England, Scotland and Wales. Any other tags after a black flag could spell a message."""
    return text[start - 1 : start] == "\U0001f3f4" and text[start:end] in _FLAGS


def selector(text: str, start: int, end: int) -> bool:
    """One variation selector, after a character that has such a variant."""
    if end - start > 1 or start == 0:
        return False
    base, mark = text[start - 1], text[start]
    if mark in "\ufe0e\ufe0f":
        return _is_emoji(base) or (base in "#*0123456789" and text[end : end + 1] == "\u20e3")
    if mark <= "\u180f":
        return "\u1820" <= base <= "\u18af"
    return (mark <= "\ufe02" or "\U000e0100" <= mark <= "\U000e011f") and unicodedata.name(base, "").startswith("CJK")


def joiner(text: str, start: int, end: int) -> bool:
    """One joiner, between two emoji or beside a letter of a script that is spelled with them."""
    if text[start:end] not in ("\u200c", "\u200d"):
        return False
    left, right = text[start - 1 : start], text[end : end + 1]
    if _needs_joiners(left) or _needs_joiners(right):
        return True
    return text[start] == "\u200d" and (left == "\ufe0f" or _is_emoji(left)) and _is_emoji(right)
