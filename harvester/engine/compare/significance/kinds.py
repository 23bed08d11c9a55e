"""Names the kind of each difference. One is minor only if a rule here says why, so in doubt it is major."""

from collections.abc import Iterator
from functools import cached_property
from itertools import groupby

from harvester.engine.compare.differences import Row
from harvester.engine.compare.lines import Line
from harvester.engine.compare.significance import vocabulary as words
from harvester.engine.compare.significance import wording
from harvester.engine.compare.significance.layout import Layout
from harvester.engine.compare.significance.order import regrouped_texts
from harvester.engine.compare.significance.past import Past
from harvester.engine.extract.outline import Zone
from harvester.engine.verdicts import Background, Kind

_SHORT_LINE = 100
_PHRASE_WORDS = 4
_SENTENCE_WORDS = 7
_LONG_READ = 1500
_LONGEST_WIDGET_LINE = 300
_FURNITURE = (Zone.NAVIGATION, Zone.FOOTER)


class Classifier:
    def __init__(self, rows: list[Row], before: list[Line], after: list[Line], background: Background) -> None:
        self._rows = rows
        self._edits = [row for row in rows if row.counts]
        self._before = Layout(before, background.other_pages)
        self._after = Layout(after, background.other_pages)
        self._past = Past(background.past)

    def kind_of(self, row: Row) -> Kind:
        if row.is_moved:
            return Kind.REGROUPED if self._is_regrouped(row) else Kind.ORDER
        if kind := self._by_wording(row):
            return kind
        if row in self._rows_set_anew:
            return Kind.TYPOGRAPHY
        if row.line.kind == "link":
            return self._kind_of_link(row)
        major = _major_kind(row)
        return self._by_place(row, major) or self._by_past(row, major) or major

    def _layout(self, row: Row) -> Layout:
        return self._after if row.after else self._before

    @cached_property
    def _regrouped(self) -> set[str]:
        return regrouped_texts([row for row in self._edits if row.is_moved], self._before, self._after)

    def _is_regrouped(self, row: Row) -> bool:
        return row.line.zone is Zone.CONTENT and row.line.masked.text in self._regrouped

    @cached_property
    def _rows_set_anew(self) -> set[Row]:
        """The edits whose words, taken together with their neighbours', are only marked or cut up anew."""
        found: set[Row] = set()
        for stretch in self._stretches():
            went = " ".join(row.before.plain for row in stretch if row.before)
            came = " ".join(row.after.plain for row in stretch if row.after)
            is_of_page = all(row.line.block and row.line.kind not in ("tr", "pre") for row in stretch)
            if is_of_page and wording.bare(went) == wording.bare(came):
                found.update(stretch)
        return found

    def _stretches(self) -> Iterator[list[Row]]:
        """Yield the edits that follow each other with no other line between."""
        for is_edited, rows in groupby(self._rows, lambda row: row.counts and not row.is_moved):
            if is_edited:
                yield list(rows)

    def _by_wording(self, row: Row) -> Kind | None:
        """Judge by what the line says."""
        texts = [line.plain for line in _lines(row)]
        if row.line.kind in ("pre", "link", "file", "picture"):
            return None
        if len(texts) == 2 and (kind := wording.minor_kind_of_edit(*texts)):
            return kind
        if row.line.kind == "title" and len(texts) == 2 and _differ_in_site_name(*texts):
            return Kind.FURNITURE
        if row.line.block is None:
            return None
        if all(map(wording.is_blank, texts)):
            return Kind.TYPOGRAPHY
        if all(map(wording.is_date_stamp, texts)) or (all(map(wording.is_date, texts)) and self._follows_stamp(row)):
            return Kind.DATE_STAMP
        if row.line.kind != "tr" and all(map(words.WIDGET_TEXT.fullmatch, texts)):
            return Kind.WIDGET
        if all(map(words.MENU_TEXT.fullmatch, texts)) and (row.line.is_link or row.line.zone is not Zone.CONTENT):
            return Kind.FURNITURE
        return None

    def _follows_stamp(self, row: Row) -> bool:
        above = self._layout(row).neighbour(row.line, -1)
        return above is not None and wording.is_stamp_label(above.plain)

    def _kind_of_link(self, row: Row) -> Kind:
        """Judge a link's target by how it differs, and by where its words stand."""
        if row.before and row.after and wording.is_same_target_elsewhere(row.before.text, row.after.text):
            return Kind.RELOCATED
        layout = self._layout(row)
        label = layout.neighbour(row.line, -1)
        while label and label.kind == "link":
            label = layout.neighbour(label, -1)
        if label is None or label.block is None:
            return Kind.LINK
        as_label = Row(None, label) if row.after else Row(label, None)
        kind = self._by_wording(as_label) or self._by_place(as_label, Kind.LINK)
        # A download's button is often too short to be content.
        is_only_slight = kind is Kind.FURNITURE and label.zone not in _FURNITURE and not layout.menu_around(label)
        return Kind.LINK if kind is None or is_only_slight else kind

    def _by_place(self, row: Row, major: Kind) -> Kind | None:
        """Judge by where the line stands."""
        line = row.line
        if line.block is None:
            return None
        if all(each.zone in _FURNITURE for each in _lines(row)):
            return Kind.FURNITURE
        layout = self._layout(row)
        names = layout.names_around(line)
        is_beside_content = all(each.zone is not Zone.CONTENT for each in _lines(row))
        if is_beside_content and words.COMMENTS_NAME.search(names):
            return Kind.COMMENTS
        if self._is_widget(row, names, is_beside_content=is_beside_content) and major is not Kind.STATUS:
            return Kind.WIDGET
        is_named_teaser = layout.is_below_content(line) and words.TEASERS_NAME.search(names)
        if is_named_teaser or (is_beside_content and self._is_teaser(row)):
            return Kind.TEASERS
        if major in (Kind.PRICE, Kind.STATUS) or any(words.CONTACT.search(each.text) for each in _lines(row)):
            return None
        if is_beside_content and (self._is_named_furniture(row, names) or self._is_trimming(row)):
            return Kind.FURNITURE
        if self._is_unmarked_menu(row) or layout.is_in_menu_among(line, self._came_or_went):
            return Kind.FURNITURE
        return Kind.SITE_WIDE if self._is_site_wide(row) else None

    @cached_property
    def _came_or_went(self) -> set[Line]:
        return {row.line for row in self._edits if not (row.before and row.after)}

    def _is_named_furniture(self, row: Row, names: str) -> bool:
        """Tell whether a line is in a part whose name says that it is furniture, and holds no notice or figure."""
        line = row.line
        is_notice = not line.is_link and len(line.text) > _SHORT_LINE
        has_new_figure = _major_kind(row) is Kind.FIGURE and not self._layout(row).is_below_content(line)
        return bool(words.FURNITURE_NAME.search(names)) and not (is_notice or has_new_figure)

    def _is_widget(self, row: Row, names: str, *, is_beside_content: bool) -> bool:
        line = row.line
        if len(line.text) > _LONGEST_WIDGET_LINE or line.kind == "tr":
            return False
        if is_beside_content and (words.SIDE_WIDGET_NAME.search(names) or self._is_ticker(row)):
            return True
        if words.PRICE.search(line.text):
            return False
        is_short = len(line.text.split()) < _SENTENCE_WORDS
        if words.WIDGET_NAME.search(names) and (is_beside_content or is_short):
            return True
        if not (row.before and row.after and self._after.is_in_form(row.after)):
            return False
        texts = [each.text for each in _lines(row)]
        return all(words.SPAM_QUESTION.search(text) or text.rstrip(" *:").endswith("?") for text in texts)

    def _is_ticker(self, row: Row) -> bool:
        return bool(row.before and row.after) and all(words.SIDE_WIDGET_TEXT.search(each.text) for each in _lines(row))

    def _is_teaser(self, row: Row) -> bool:
        """Tell whether a line is one of the links below a long text, where some have come as others went."""
        layout = self._layout(row)
        is_below_long_read = layout.prose_length > _LONG_READ and layout.is_below_content(row.line)
        return is_below_long_read and self._links_below_turn_over and not words.CONTACT.search(row.line.text)

    @cached_property
    def _links_below_turn_over(self) -> bool:
        edits = [row for row in self._edits if not row.is_moved]
        went = {row.before.place for row in edits if row.before and _is_headline_below(row.before, self._before)}
        came = {row.after.place for row in edits if row.after and _is_headline_below(row.after, self._after)}
        return not went.isdisjoint(came)

    def _is_unmarked_menu(self, row: Row) -> bool:
        """Tell whether a line is in a row of short links above the content, or in one below it that ends the page."""
        layout = self._layout(row)
        line = row.line
        if line.zone is Zone.CONTENT and wording.figures_in(line.text):
            return False
        menu = layout.menu_around(line)
        if menu and layout.is_above_content(line):
            return not self._has_heading_above(row)
        return layout.is_below_content(line) and any(words.FOOTER_TEXT.search(each.text) for each in menu)

    def _has_heading_above(self, row: Row) -> bool:
        layout = self._layout(row)
        above = layout.lines[: layout.number_of[row.line]]
        return any(line.kind in ("h1", "h2") and line.zone is Zone.CONTENT for line in above)

    def _is_trimming(self, row: Row) -> bool:
        """Tell whether a line that is not content is too slight, for where it stands, to be a notice."""
        layout = self._layout(row)
        line = row.line
        is_short = all(len(each.text.split()) < _SENTENCE_WORDS for each in _lines(row))
        if line.zone is Zone.SIDEBAR:
            is_reworded = bool(row.before and row.after) and len(line.text.split()) >= _PHRASE_WORDS
            return is_short and not is_reworded
        if line.is_link and line.kind == "li" and layout.is_in_main(line):
            return False
        if layout.is_below_content(line):
            return is_short or bool(layout.menu_around(line))
        has_figures = any(wording.figures_in(each.text) for each in _lines(row))
        return layout.is_above_content(line) and not has_figures and (is_short or bool(layout.menu_around(line)))

    def _is_site_wide(self, row: Row) -> bool:
        """Tell whether a line is in a menu or footer that other pages have. A new notice there is still news."""
        if row.line.kind == "control":
            return False
        if row.before:
            # The other pages may already have been fetched with the new form.
            is_known = self._before.is_shared(row.before) or bool(row.after and self._after.is_shared(row.after))
            return is_known and self._before.is_in_shared_part(row.before)
        return row.line.is_link and self._after.is_in_shared_part(row.line) and len(row.line.text) < _SHORT_LINE

    def _by_past(self, row: Row, major: Kind) -> Kind | None:
        """Judge by how the line has behaved. A price or a status that goes back and forth is news each time."""
        if major in (Kind.PRICE, Kind.STATUS) or row.line.block is None or row.line.kind == "tr":
            return None
        texts = [line.plain for line in _lines(row)]
        if all(map(wording.is_date, texts)):
            return Kind.DATE_STAMP if self._past.changes_every_time(row) else None
        is_beside_content = row.line.zone is not Zone.CONTENT
        if major is Kind.FIGURE or any(map(words.STATUS.search, texts)):
            return None
        if self._past.has_come_and_gone(row) and (is_beside_content or row.line.is_link):
            return Kind.RECURRING
        is_sentence = len(row.line.text.split()) >= _SENTENCE_WORDS
        if (is_beside_content and self._past.changes_every_time(row)) or (is_sentence and self._past.rotates(row)):
            return Kind.RECURRING
        return None


def _lines(row: Row) -> list[Line]:
    return [line for line in (row.before, row.after) if line]


def _is_headline_below(line: Line, layout: Layout) -> bool:
    return line.is_link and len(line.text.split()) >= _PHRASE_WORDS and layout.is_below_content(line)


def _major_kind(row: Row) -> Kind:
    """Return what a difference is, if nothing makes it minor."""
    old = row.before.plain if row.before else ""
    new = row.after.plain if row.after else ""
    if row.line.kind in ("file", "picture"):
        return Kind.FILE
    is_short = max(len(old), len(new)) <= _SHORT_LINE
    has_other_figures = wording.figures_in(old) != wording.figures_in(new)
    if has_other_figures and (is_short or (old and new)) and words.PRICE.search(f"{old} {new}"):
        return Kind.PRICE
    has_other_status = words.STATUS.findall(old.lower()) != words.STATUS.findall(new.lower())
    is_state_of_control = row.line.kind == "control" and bool(old and new) and not row.line.is_link
    if (is_short and has_other_status) or is_state_of_control:
        return Kind.STATUS
    if old and new:
        return Kind.FIGURE if has_other_figures else Kind.WORDING
    return Kind.ADDED if new else Kind.REMOVED


def _differ_in_site_name(old: str, new: str) -> bool:
    """Tell whether one title is the other with a further part after a separator, as in "Fees | The Agency"."""
    shorter, longer = sorted((old, new), key=len)
    rest = longer.removeprefix(shorter)
    return rest.startswith((" | ", " - ", " – ", " — ", " · ")) and not words.STATUS.search(rest)
