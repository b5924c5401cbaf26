"""Knowledge as the files of a source folder, which the reader gives back as the same knowledge."""

from collections import defaultdict
from collections.abc import Sequence

from mindpack.errors import MindpackError
from mindpack.records.kinds import Knowledge, kind_of
from mindpack.records.model import File, Procedure, Record, Rule, Warning, is_skill
from mindpack.records.skills import check_paths
from mindpack.source.markdown import write_rules
from mindpack.source.reader import is_read_as_document, parse_document
from mindpack.source.skills import skill_of
from mindpack.source.toml import record_data
from mindpack.text.toml import toml_table


def document_text(records: Sequence[Record]) -> str:
    """The file that these records of one document make."""
    front, end = next((record.frame for record in records if len(record.frame) == 2), ("", "\n"))
    if isinstance(records[0], Warning):
        return front + records[0].write_up
    return front + write_rules(record for record in records if isinstance(record, Rule)) + end


def _reads_back(document: str, records: Sequence[Record]) -> bool:
    """Markdown has no place for some fields, such as a tag that was added in a mind."""
    try:
        again = [one.record for one in parse_document(document_text(records), document)]
    except MindpackError:
        return False
    return is_read_as_document(document) and again == sorted(records, key=lambda record: record.place)


def skill_files(skill: Procedure, folder: str) -> list[File]:
    return [File(f"{folder}/{file.path}", file.content, file.executable) for file in skill.files]


def source_files(knowledge: Knowledge) -> list[File]:
    """Documents and skills go back to where they were. Whatever else there is goes into TOML."""
    files: list[File] = []
    documents, tables = defaultdict(list), defaultdict(list)
    for record in (record for records in knowledge.values() for record in records):
        if is_skill(record):
            folder = record.document if record.document.rpartition("/")[2] == record.name else f"skills/{record.name}"
            files += skill_files(record, folder)
            if record != skill_of(record.name, record.files, folder):
                tables[kind_of(record)].append(record_data(record, folder))
        else:
            documents[record.document].append(record)
    for document, records in documents.items():
        if document and _reads_back(document, records):
            files.append(File(document, document_text(records).encode()))
        else:
            for record in records:
                tables[kind_of(record)].append(record_data(record))
    for kind, rows in tables.items():
        files.append(File(f"{kind.plural}.toml", "\n".join(toml_table(kind.plural, row) for row in rows).encode()))
    check_paths((file.path for file in files), "The source")
    return files
