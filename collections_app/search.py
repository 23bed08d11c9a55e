"""The full-text index: FTS5 on SQLite, a tsvector on PostgreSQL. Its table is made by a migration."""

import re
from collections.abc import Iterable

from django.db import connection
from django.db.models import QuerySet
from django.db.models.expressions import RawSQL

from collections_app.models import Document

# PostgreSQL refuses a tsvector over 1 MB.
_POSTGRES_CHARACTERS = 200_000
_UNSPACED = re.compile(r"[\u3040-\u30fa\u30fc-\u30ff\u3400-\u9fff\uf900-\ufaff\uac00-\ud7af\U00020000-\U0003134f]+")
_WORDS = re.compile(r"[^\W_]+")
_TERMS = re.compile(r'["“”]([^"“”]*)["“”]|(\S+)')

Entry = tuple[int, str, str]


def index(documents: Iterable[Entry]) -> None:
    """Takes each document's id, title and text."""
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            cursor.executemany("INSERT INTO document_search (rowid, words) VALUES (%s, %s)", _rows(documents))
        else:
            # Cut into words here, since PostgreSQL's parser would keep "a/b.html" whole and skip "<tag>".
            rows = [(pk, " ".join(_WORDS.findall(words[:_POSTGRES_CHARACTERS]))) for pk, words in _rows(documents)]
            cursor.executemany("INSERT INTO document_search VALUES (%s, to_tsvector('simple', %s))", rows)


def forget(documents: QuerySet[Document]) -> None:
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            # FTS5 keeps no copy of the text, so it has to be told what each document said.
            forget_one = "INSERT INTO document_search (document_search, rowid, words) VALUES ('delete', %s, %s)"
            for entry in documents.values_list("pk", "title", "text").iterator(200):
                cursor.execute(forget_one, _rows([entry])[0])
        else:
            ids = list(documents.values_list("pk", flat=True))
            cursor.execute("DELETE FROM document_search WHERE id = ANY(%s)", [ids])


def matching(documents: QuerySet[Document], typed: str) -> QuerySet[Document]:
    """Those that hold every word and "quoted phrase". Nothing that is typed is syntax."""
    phrases = [words for match in _TERMS.findall(typed) if (words := _WORDS.findall(_split(match[0] or match[1], "")))]
    if not phrases:
        return documents.none()
    if connection.vendor == "sqlite":
        query = " ".join(f'"{" ".join(words)}"{"*" * _is_prefix(words)}' for words in phrases)
        ids = RawSQL("SELECT rowid FROM document_search WHERE document_search MATCH %s", [query])
    else:
        query = " & ".join(f"({' <-> '.join(words)}{':*' * _is_prefix(words)})" for words in phrases)
        ids = RawSQL("SELECT id FROM document_search WHERE words @@ to_tsquery('simple', %s)", [query])
    return documents.filter(pk__in=ids)


def _rows(documents: Iterable[Entry]) -> list[tuple[int, str]]:
    return [(pk, _split(f"{title}\n{text}", " ")) for pk, title, text in documents]


def _split(text: str, padding: str) -> str:
    """Chinese, Japanese and Korean become overlapping pairs. Padding adds a run's last character, alone."""

    def pairs(run: re.Match[str]) -> str:
        characters = run[0] + (padding if run.end() == len(text) else " ")
        return f" {' '.join(characters[i : i + 2] for i in range(max(1, len(characters) - 1)))} "

    return _UNSPACED.sub(pairs, text)


def _is_prefix(words: list[str]) -> bool:
    """A single such character is found as the start of a pair."""
    return len(words[-1]) == 1 and bool(_UNSPACED.match(words[-1]))
