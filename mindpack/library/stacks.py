"""Languages and frameworks: how advisories, people and patterns name them."""

import re
from collections.abc import Iterable

from msgspec import Struct

from mindpack.records.spelling import framework_name, language_name


class Stack(Struct, frozen=True):
    #: As a title shows it.
    label: str
    #: A regular expression for its names in prose.
    said: str
    #: For a framework: its language, and a regular expression for the start of its packages' names.
    language: str = ""
    packages: str = ""


LANGUAGES = {
    "javascript": Stack("JavaScript", r"javascript|typescript|node\.?js|(?-i:Node)|js|npm|deno"),
    "python": Stack("Python", r"python3?|pypi"),
    "java": Stack("Java", r"java|maven|kotlin|scala|jvm"),
    "go": Stack("Go", r"golang|goroutines?|(?<=in )go|(?<= )(?-i:Go)"),
    "php": Stack("PHP", r"php|packagist"),
    "ruby": Stack("Ruby", r"ruby|rubygems"),
    "rust": Stack("Rust", r"rust|crates"),
    "c#": Stack("C#", r"c#|csharp|\.net|dotnet|nuget"),
    "elixir": Stack("Elixir", r"elixir|erlang"),
    "dart": Stack("Dart", r"dart|flutter"),
    "swift": Stack("Swift", r"(?-i:Swift)"),
}
FRAMEWORKS = {
    "django": Stack("Django", "django", "python", r"django"),
    "flask": Stack("Flask", "flask", "python", r"flask|werkzeug|jinja2"),
    "fastapi": Stack("FastAPI", "fastapi|starlette", "python", r"fastapi|starlette"),
    "tensorflow": Stack("TensorFlow", "tensorflow", "python", r"tensorflow"),
    "airflow": Stack("Airflow", "airflow", "python", r"(apache-)?airflow"),
    "express": Stack("Express", r"express\.?js|(?-i:Express)", "javascript", r"express\b|body-parser|serve-static"),
    "fastify": Stack("Fastify", "fastify", "javascript", r"@?fastify"),
    "react": Stack("React", r"react\.?js|(?<=in )react|(?-i:React)", "javascript", r"react\b"),
    "next.js": Stack("Next.js", r"next\.?js", "javascript", r"next(-auth|\.js)?$"),
    "angular": Stack("Angular", r"angular(js)?", "javascript", r"@?angular"),
    "vue": Stack("Vue", r"vue(\.?js)?|nuxt", "javascript", r"@?(vue|nuxt)\b"),
    "electron": Stack("Electron", "electron", "javascript", r"electron\b"),
    "spring": Stack("Spring", r"spring ?boot|(?-i:Spring)", "java", r"org\.springframework|spring_"),
    "struts": Stack("Struts", "struts", "java", r"(org\.apache\.)?struts"),
    "tomcat": Stack("Tomcat", "tomcat", "java", r"(org\.apache\.)?tomcat"),
    "jenkins": Stack("Jenkins", "jenkins", "java", r"(org\.|io\.)?jenkins|org\.jvnet\.hudson"),
    "laravel": Stack("Laravel", "laravel", "php", r"laravel|illuminate/"),
    "symfony": Stack("Symfony", "symfony", "php", r"symfony|twig/"),
    "drupal": Stack("Drupal", "drupal", "php", r"drupal"),
    "magento": Stack("Magento", "magento", "php", r"magento"),
    "wordpress": Stack("WordPress", "wordpress", "php", r"wordpress"),
    "rails": Stack("Rails", "rails", "ruby", r"rails|action(pack|view)|active(record|storage|support)"),
    "asp.net": Stack("ASP.NET", r"asp\.net", "c#", r"microsoft\.aspnet|asp\.net"),
    "kubernetes": Stack("Kubernetes", "kubernetes|k8s", "", r"k8s\.io/|kubernetes"),
    "postgresql": Stack("PostgreSQL", "postgres(ql)?"),
    "mysql": Stack("MySQL", "mysql|mariadb"),
    "mongodb": Stack("MongoDB", "mongo(db|ose)?"),
}
_ECOSYSTEMS = {"go": "go", "hex": "elixir", "pub": "dart", "swifturl": "swift"}


def _any_of(patterns: Iterable[str], shape: str) -> re.Pattern[str]:
    """One expression whose `lastgroup` is "_" and the position of the pattern that matched."""
    groups = "|".join(f"(?P<_{at}>{pattern})" for at, pattern in enumerate(patterns) if pattern)
    return re.compile(shape.format(groups), re.IGNORECASE)


_NAMES = [*FRAMEWORKS, *LANGUAGES]
_SAID = _any_of((stack.said for stack in (FRAMEWORKS | LANGUAGES).values()), r"(?<![\w.])(?:{})(?![\w#])")
_TOOL = re.compile("npm|pypi|maven|jvm|goroutine|nuget|crates", re.IGNORECASE)
_PACKAGES = _any_of((stack.packages for stack in FRAMEWORKS.values()), "{}")


def _name(match: re.Match[str]) -> str:
    return _NAMES[int(str(match.lastgroup)[1:])]


def named_in(text: str) -> list[str]:
    """The languages and frameworks that a text mentions, in order."""
    return list(dict.fromkeys(map(_name, _SAID.finditer(text))))


def without_languages(text: str) -> str:
    """The text without the names of languages. Words such as npm, which are a subject too, stay."""
    return _SAID.sub(lambda match: " " if _name(match) in LANGUAGES and not _TOOL.match(match[0]) else match[0], text)


def stack_name(text: str) -> str:
    """One spelling for a language or framework: "Node.js", "TypeScript" and "npm" are all "javascript"."""
    name = language_name(text)
    if name in LANGUAGES:
        return name
    known = (known for known in FRAMEWORKS if framework_name(known) == framework_name(name))
    return next(known, None) or next(iter(named_in(name)), name)


def language_of_ecosystem(ecosystem: str) -> str:
    """The language of an OSV ecosystem, or nothing if it has no one language."""
    name = re.split(r"[.:]", ecosystem.strip().lower())[0]
    return _ECOSYSTEMS.get(name) or next((found for found in named_in(name) if found in LANGUAGES), "")


def framework_of_packages(packages: Iterable[str], language: str) -> str:
    """The first framework that one of the packages belongs to."""
    found = (_name(match) for match in map(_PACKAGES.match, packages) if match)
    return next((name for name in found if not language or FRAMEWORKS[name].language in ("", language)), "")
