"""Tells from where a line stands that a difference in it is minor."""

from functools import cached_property

from harvester.engine.compare.differences import Row
from harvester.engine.compare.lines import Line
from harvester.engine.compare.noise import is_label
from harvester.engine.compare.significance import vocabulary as words
from harvester.engine.compare.significance.layout import Layout
from harvester.engine.compare.significance.wording import figures_in, word_count
from harvester.engine.extract.outline import HEADINGS, Zone
from harvester.engine.verdicts import Kind

FURNITURE_ZONES = (Zone.NAVIGATION, Zone.FOOTER)

_SHORT_LINE = 100
_PHRASE_WORDS = 4
_SENTENCE_WORDS = 7
_LONG_READ = 1500
_LONGEST_WIDGET_LINE = 300


class Places:
    def __init__(self, edits: list[Row], before: Layout, after: Layout) -> None:
        self._edits = edits
        self._before = before
        self._after = after

    def minor_kind_of(self, row: Row, major: Kind) -> Kind | None:
        """Return why a difference is minor, if it is. `major` is what it would be otherwise."""
        if row.line.block is None:
            return None
        if all(line.zone in FURNITURE_ZONES for line in row.lines):
            return Kind.FURNITURE
        names = self._layout(row).names_around(row.line)
        if words.NOTICE_NAME.search(names) and not words.WIDGET_NAME.search(names):
            return None
        if _is_beside_content(row) and not row.is_edited and words.COMMENTS_NAME.search(names):
            return Kind.COMMENTS
        if self._is_widget(row, names, major):
            return Kind.WIDGET
        if self._is_teaser(row, names, major):
            return Kind.TEASERS
        if major in (Kind.PRICE, Kind.STATUS) or any(words.CONTACT.search(line.text) for line in row.lines):
            return None
        if _is_beside_content(row) and (self._is_named_furniture(row, names, major) or self._is_trimming(row, major)):
            return Kind.FURNITURE
        if self._is_unmarked_menu(row) or self._layout(row).is_in_menu_among(row.line, self._came_or_went):
            return Kind.FURNITURE
        return Kind.SITE_WIDE if self._is_site_wide(row) else None

    def _layout(self, row: Row) -> Layout:
        return self._after if row.after else self._before

    @cached_property
    def _came_or_went(self) -> set[Line]:
        return {row.line for row in self._edits if not row.is_edited}

    def _is_widget(self, row: Row, names: str, major: Kind) -> bool:
        line = row.line
        if len(line.text) > _LONGEST_WIDGET_LINE or line.kind == "tr" or major is Kind.STATUS:
            return False
        if _is_beside_content(row):
            is_ticker = row.is_edited and all(words.SIDE_WIDGET_TEXT.search(each.text) for each in row.lines)
            if is_ticker or words.SIDE_WIDGET_NAME.search(names):
                return True
        if major is Kind.PRICE:
            return False
        has_set_figure = major is Kind.FIGURE and not words.MOVING_NAME.search(names)
        if words.WIDGET_NAME.search(names) and not has_set_figure and (_is_beside_content(row) or _is_short(row)):
            return True
        is_question = all(
            words.SPAM_QUESTION.search(each.text) or each.text.rstrip(" *:").endswith("?") for each in row.lines
        )
        return row.is_edited and is_question and self._after.is_in_form(line)

    def _is_teaser(self, row: Row, names: str, major: Kind) -> bool:
        """Tell whether a line is in a list below the content, in which some headlines have come as others went."""
        layout = self._layout(row)
        if words.TEASERS_NAME.search(names):
            return layout.is_below_content(row.line) and self._have_turned_over(with_headings=True)
        is_below_long_read = _is_beside_content(row) and layout.prose_length > _LONG_READ
        is_altered_fact = row.is_edited and major in (Kind.PRICE, Kind.STATUS)
        if not is_below_long_read or is_altered_fact or words.CONTACT.search(row.line.text):
            return False
        return layout.is_below_content(row.line) and self._have_turned_over(with_headings=False)

    def _have_turned_over(self, *, with_headings: bool) -> bool:
        return any(line.is_link or with_headings for line in self._headlines_replaced)

    @cached_property
    def _headlines_replaced(self) -> list[Line]:
        """The headlines below the content that have come in a place from which others went."""
        edits = [row for row in self._edits if not row.is_moved]
        went = {row.before.place for row in edits if row.before and _is_headline_below(row.before, self._before)}
        came = [row.after for row in edits if row.after and _is_headline_below(row.after, self._after)]
        return [line for line in came if line.place in went]

    def _is_named_furniture(self, row: Row, names: str, major: Kind) -> bool:
        """Tell whether a line is in a part whose name says that it is furniture, and holds no notice or figure."""
        line = row.line
        is_notice = not line.is_link and len(line.text) > _SHORT_LINE
        has_new_figure = major is Kind.FIGURE and not self._layout(row).is_below_content(line)
        return bool(words.FURNITURE_NAME.search(names)) and not (is_notice or has_new_figure)

    def _is_trimming(self, row: Row, major: Kind) -> bool:
        """Tell whether a line that is not content is too slight, for where it stands, to be a notice."""
        layout = self._layout(row)
        line = row.line
        if line.kind in ("tr", "pre"):
            return False
        if row.is_edited and not line.is_link:
            has_new_figure = major is Kind.FIGURE and line.zone is Zone.MARGIN
            if has_new_figure or _is_phrase(line) or self._is_under_label(line):
                return False
        if line.zone is Zone.SIDEBAR:
            return _is_short(row)
        if line.is_link and line.kind == "li" and layout.is_in_main(line):
            return False
        is_slight = _is_short(row) or bool(layout.menu_around(line))
        has_figures = any(figures_in(each.text) for each in row.lines)
        return is_slight and (layout.is_below_content(line) or (layout.is_above_content(line) and not has_figures))

    def _is_under_label(self, line: Line) -> bool:
        above = self._after.neighbour(line, -1)
        return above is not None and above.zone is line.zone and is_label(above.text, above.kind)

    def _is_unmarked_menu(self, row: Row) -> bool:
        """Tell whether a line is in a row of short links above the content, or in one below it that ends the page."""
        layout = self._layout(row)
        line = row.line
        if line.zone is Zone.CONTENT and figures_in(line.text):
            return False
        menu = layout.menu_around(line)
        if not menu:
            return False
        if layout.is_above_content(line):
            above = layout.lines[: layout.number_of[line]]
            return not any(each.kind in ("h1", "h2") and each.zone is Zone.CONTENT for each in above)
        return layout.is_below_content(line) and any(words.FOOTER_TEXT.search(each.text) for each in menu)

    def _is_site_wide(self, row: Row) -> bool:
        """Tell whether a line is in a menu or footer that other pages have. A new notice there is still news."""
        if row.line.kind == "control":
            return False
        if row.before:
            # The other pages may already have been fetched with the new form.
            is_known = self._before.is_shared(row.before) or bool(row.after and self._after.is_shared(row.after))
            return is_known and self._before.is_in_shared_part(row.before)
        return row.line.is_link and len(row.line.text) < _SHORT_LINE and self._after.is_in_shared_part(row.line)


def _is_beside_content(row: Row) -> bool:
    return all(line.zone is not Zone.CONTENT for line in row.lines)


def _is_short(row: Row) -> bool:
    return all(word_count(line.text) < _SENTENCE_WORDS for line in row.lines)


def _is_phrase(line: Line) -> bool:
    return word_count(line.text) >= _PHRASE_WORDS


def _is_headline_below(line: Line, layout: Layout) -> bool:
    return (line.is_link or line.kind in HEADINGS) and _is_phrase(line) and layout.is_below_content(line)
