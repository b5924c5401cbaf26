"""One spelling for each task type, language and framework."""

import re

_LANGUAGE_ALIASES = {
    "js": "javascript",
    "node": "javascript",
    "nodejs": "javascript",
    "node.js": "javascript",
    "ts": "typescript",
    "py": "python",
    "python3": "python",
    "golang": "go",
    "rb": "ruby",
    "rs": "rust",
    "csharp": "c#",
    "cpp": "c++",
}
_FRAMEWORK_ALIASES = {"postgres": "postgresql", "k8s": "kubernetes", "rubyonrails": "rails", "springboot": "spring"}


def task_type_name(text: str) -> str:
    """One spelling for each task type: "Code debugging" is "code_debugging"."""
    return "_".join(text.lower().replace("-", " ").split()) or "unknown"


def language_name(text: str) -> str:
    """One spelling for each language: "Node.js" and "js" are "javascript"."""
    name = text.strip().lower()
    return _LANGUAGE_ALIASES.get(name, name)


def framework_name(text: str) -> str:
    """One spelling for each framework: "Next.js", "NextJS" and "next" are "next"."""
    name = re.sub(r"[\s._-]", "", text.lower())
    name = name.removesuffix("js") or name
    return _FRAMEWORK_ALIASES.get(name, name)
