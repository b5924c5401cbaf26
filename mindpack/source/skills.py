"""A folder with a SKILL.md as one procedure, which holds the folder."""

import os
import stat
from collections.abc import Iterable
from pathlib import Path

from mindpack.errors import InputError
from mindpack.files import read_bytes, touching
from mindpack.records.model import SKILL_FILE, File, Procedure
from mindpack.records.skills import check_size, check_skill
from mindpack.text.frontmatter import FrontMatter


def read_files(folder: Path, paths: Iterable[str]) -> tuple[File, ...]:
    """These files of a skill's folder. Their sizes are checked before any is read."""
    with touching(folder, "read"):
        found = {path: os.lstat(folder / path) for path in sorted(paths)}
    for path, status in found.items():
        if not stat.S_ISREG(status.st_mode):
            raise InputError(
                f"{folder / path} is a link or no regular file, which a skill cannot hold.",
                "Put the file itself there.",
            )
    check_size({path: status.st_size for path, status in found.items()}, str(folder))
    return tuple(File(path, read_bytes(folder / path), bool(status.st_mode & 0o100)) for path, status in found.items())


def skill_of(name: str, files: tuple[File, ...], document: str, where: str = "") -> Procedure:
    """`document` is the folder's path in its source."""
    text = next((file.text for file in files if file.path == SKILL_FILE), "")
    if text is None:
        raise InputError(f"{where or name}/{SKILL_FILE} is not UTF-8 text.", "Save the file as UTF-8.")
    front = FrontMatter(text.replace("\r\n", "\n"))
    skill = Procedure(
        name,
        name,
        description=front.text("description"),
        files=files,
        activation="manual" if front.says_yes("disable-model-invocation") else "on-request",
        when=front.texts("when_to_use"),
        document=document,
    )
    check_skill(skill, where)
    return skill
