"""Keeping a project's files in step with changes to its packs. Without a project, this costs one stat."""

from mindpack.state.changes import Change
from mindpack.store.folder import PROJECT_FILE
from mindpack.store.transaction import Transaction


def follow_removal(transaction: Transaction, name: str) -> list[str]:
    """Call it after the pack is withdrawn. The pack is then neither wanted nor locked. Returns notes."""
    if not (transaction.folder.project / PROJECT_FILE).exists():
        return []
    from mindpack.project.files import Entry, ProjectFiles

    project = ProjectFiles(transaction)
    if project.entry(name) == Entry():
        return []
    project.set_entry(name, Entry())
    project.remember(transaction)
    return describe_written(project.save(transaction))


def follow_undo(transaction: Transaction, change: Change) -> list[str]:
    """Call it after `change` is reversed. What that change did to the two files is reversed too. Returns notes."""
    if not change.touches_packs or not (transaction.folder.project / PROJECT_FILE).exists():
        return []
    from mindpack.project.files import ProjectFiles

    project = ProjectFiles(transaction)
    project.revert(transaction, change)
    return describe_written(project.save(transaction))


def describe_written(files: list[str]) -> list[str]:
    return [f"{' and '.join(files)} {'change' if len(files) > 1 else 'changes'} with this."] if files else []
