"""The full-text index: FTS5 on SQLite, tsvectors on PostgreSQL. Its table is made by a migration."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TypeVar

from django.db import connection
from django.db.models import QuerySet
from django.db.models.expressions import RawSQL

from collections_app.models import Document

Documents = TypeVar("Documents", bound=QuerySet[Document])
Entry = tuple[int, str, str]

# A tsvector keeps at most 256 positions of a word, so PostgreSQL gets a long text in overlapping pieces.
_PIECE_WORDS, _LONGEST_PHRASE = 1000, 30
_MOST_PHRASES = 30
_SNIPPET_CONTEXT = 100
_UNSPACED = re.compile(r"[\u3041-\u30fa\u30fc-\u30ff\u3005\u3400-\u9fff\uac00-\ud7af\U00020000-\U0003134f]+")
_WORDS = re.compile(r"[^\W_]{1,200}")
_ACCENTS = re.compile(r"[\u0300-\u036f]")
_TERMS = re.compile(r'["“„«「]([^"“”„«»「」]*)["”“»」]|(\S+)')


def index(documents: Iterable[Entry]) -> None:
    """Takes each document's id, title and text."""
    rows = _rows(documents)
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            cursor.executemany("INSERT INTO document_search (rowid, words) VALUES (%s, %s)", rows)
        else:
            # Cut into words here, since PostgreSQL's parser would keep "a/b.html" whole and skip "<tag>".
            pieces = [
                (pk, " ".join(words[start : start + _PIECE_WORDS + _LONGEST_PHRASE]))
                for pk, words in ((pk, _WORDS.findall(text.lower())) for pk, text in rows)
                for start in range(0, len(words), _PIECE_WORDS)
            ]
            cursor.executemany("INSERT INTO document_search VALUES (%s, to_tsvector('simple', %s))", pieces)


def forget(documents: QuerySet[Document]) -> None:
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            # FTS5 keeps no copy of the text, so it has to be told what each document said.
            forget_one = "INSERT INTO document_search (document_search, rowid, words) VALUES ('delete', %s, %s)"
            for entry in documents.values_list("pk", "title", "text").iterator(200):
                cursor.execute(forget_one, _rows([entry])[0])
        else:
            cursor.execute(
                "DELETE FROM document_search WHERE id = ANY(%s)", [list(documents.values_list("pk", flat=True))]
            )


@dataclass(frozen=True)
class Search:
    """Words and "quoted phrases", all of which must occur. Nothing else that is typed is syntax."""

    typed: str

    @property
    def terms(self) -> list[str]:
        return [_fold(phrase or word) for phrase, word in _TERMS.findall(self.typed)][:_MOST_PHRASES]

    @property
    def phrases(self) -> list[list[str]]:
        """Each term as the words that the index would hold for it."""
        return [words for term in self.terms if (words := _WORDS.findall(_in_pairs(term, "").lower()))]

    def matches(self, text: str) -> bool:
        """Say whether the index would find this text, if it held it."""
        found = _WORDS.findall(_indexed(text.split("\n")).lower())
        indexed = f" {' '.join(found)} "
        wanted = [f" {' '.join(words)}{'' if _is_prefix(words) else ' '}" for words in self.phrases]
        return bool(wanted) and all(phrase in indexed for phrase in wanted)

    def narrow(self, documents: Documents, from_id: int = 0) -> Documents:
        phrases = self.phrases
        if not phrases:
            return documents.none()
        if connection.vendor == "sqlite":
            query = " ".join(f'"{" ".join(words)}"{"*" * _is_prefix(words)}' for words in phrases)
            return documents.filter(
                pk__in=RawSQL(
                    "SELECT rowid FROM document_search WHERE words MATCH %s AND rowid >= %s", [query, from_id]
                )
            )
        pieces = [
            words[n : n + _LONGEST_PHRASE] for words in phrases for n in range(0, len(words), _LONGEST_PHRASE - 1)
        ]
        each = f"SELECT id FROM document_search WHERE id >= {from_id:d} AND words @@ to_tsquery('simple', %s)"
        queries = [f"{' <-> '.join(words)}{':*' * _is_prefix(words)}" for words in pieces]
        return documents.filter(pk__in=RawSQL(" INTERSECT ".join([each] * len(queries)), queries))

    def added_text(self, before: str, now: str) -> str:
        """The lines that `now` has gained, if they hold every term, and one of them more often than the lost lines."""
        old, new = Counter(before.splitlines()), Counter(now.splitlines())
        came, went = ("\n".join(lines.elements()) for lines in (new - old, old - new))
        counts = [
            [len(_pattern([term]).findall(_fold(text))) for text in (came, went)]
            for term in self.terms
            if _WORDS.search(term)
        ]
        return came if all(gained for gained, _ in counts) and any(gained > lost for gained, lost in counts) else ""

    def snippet(self, text: str) -> list[tuple[bool, str]]:
        """The text around the first match, in stretches that say whether they match."""
        pattern = _pattern(self.terms)
        # Letter for letter, so that a place in the one is the same place in the other.
        folded = text if text.isascii() else text.translate({ord(c): _fold(c)[:1] or " " for c in set(text)})
        first = pattern.search(folded)
        start, end = first.span() if first else (0, _SNIPPET_CONTEXT)
        start, end = max(0, start - _SNIPPET_CONTEXT), min(len(text), end + _SNIPPET_CONTEXT)
        if start and first:  # At a word's start, where there is one.
            start = text.find(" ", start, first.start()) + 1 or start
        stretches, position = [(False, "…" * (start > 0))], start
        for match in pattern.finditer(folded, start, end):
            stretches += [(False, text[position : match.start()]), (True, text[match.start() : match.end()])]
            position = match.end()
        stretches.append((False, text[position:end] + "…" * (end < len(text))))
        return [(is_match, part) for is_match, part in stretches if part]


def _pattern(terms: list[str]) -> re.Pattern[str]:
    patterns = [r"[\W_]*".join(map(re.escape, words)) for term in terms if (words := _WORDS.findall(term))]
    return re.compile(f"(?<![a-z0-9])(?:{'|'.join(patterns) or '(?!)'})(?![a-z0-9])", re.IGNORECASE)


def _rows(documents: Iterable[Entry]) -> list[tuple[int, str]]:
    return [(pk, _indexed([title, *text.split("\n")])) for pk, title, text in documents]


def _indexed(lines: list[str]) -> str:
    # Line by line, since most lines are plain ASCII even where the whole is not.
    return "\n".join([line if line.isascii() else _in_pairs(_fold(line), " ") for line in lines])


def _fold(text: str) -> str:
    """Without accents, ligatures and full-width forms."""
    return (
        text if text.isascii() else unicodedata.normalize("NFC", _ACCENTS.sub("", unicodedata.normalize("NFKD", text)))
    )


def _in_pairs(text: str, padding: str) -> str:
    """Chinese, Japanese and Korean become overlapping pairs. Padding adds a run's last character, alone."""

    def pairs(run: re.Match[str]) -> str:
        characters = run[0] + (" " if _WORDS.search(text, run.end()) else padding)
        return f" {' '.join(characters[i : i + 2] for i in range(max(1, len(characters) - 1)))} "

    return text if text.isascii() else _UNSPACED.sub(pairs, text)


def _is_prefix(words: list[str]) -> bool:
    """A single such character is found as the start of a pair."""
    return len(words[-1]) == 1 and bool(_UNSPACED.match(words[-1]))
