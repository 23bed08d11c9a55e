"""What the views and forms of all apps share."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, Protocol
from uuid import UUID

from django import forms
from django.core.paginator import Page, Paginator
from django.core.validators import RegexValidator
from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponse, StreamingHttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.http import content_disposition_header, url_has_allowed_host_and_scheme
from django.utils.text import slugify
from pydantic import ValidationError

from harvester.common.errors import Conflict, Invalid
from harvester.common.schemas import explain_error
from projects.models import NAME_LENGTH, Project, User

ROWS_PER_PAGE = 50
_MOST_SEARCH_WORDS = 30
_NO_CONTROL_CHARACTERS = RegexValidator(r"[\x01-\x1f\x7f]", "This holds a control character.", inverse_match=True)


class SignedInRequest(HttpRequest):
    user: User


class NameField(forms.CharField):
    def __init__(self, **options: Any) -> None:
        super().__init__(max_length=NAME_LENGTH, validators=[_NO_CONTROL_CHARACTERS], **options)

    def to_python(self, value: Any) -> str:
        return " ".join((super().to_python(value) or "").split())


class LinesField(forms.CharField):
    """A list, one entry to a line."""

    def __init__(self, **options: Any) -> None:
        widget = forms.Textarea({"rows": 2, "class": "font-monospace", "spellcheck": "false"})
        super().__init__(required=False, widget=widget, **options)

    def prepare_value(self, value: Any) -> Any:
        return "\n".join(value) if isinstance(value, list) else value

    def clean(self, value: Any) -> list[str]:
        lines = [" ".join(line.split()) for line in super().clean(value).splitlines() if line.strip()]
        if any(len(line) > 2048 for line in lines):
            raise forms.ValidationError("A line is longer than 2,048 characters.")
        return lines


def add_validation_errors(form: forms.BaseForm, error: ValidationError, otherwise: str | None = None) -> None:
    """Each of pydantic's errors beside the field that its path names."""
    for each in error.errors()[:10]:
        field = next((str(step) for step in reversed(each["loc"]) if step in form.fields), otherwise)
        message = explain_error(each).rstrip(".")
        if message.startswith(("must", "needs", "has", "is ")):
            message = f"This {message}"
        form.add_error(field, f"{message[0].upper()}{message[1:]}.")


class NameForm(forms.Form):
    name = NameField()


def find_project(request: SignedInRequest, project_id: UUID) -> Project:
    return get_object_or_404(Project.objects.visible_to(request.user), pk=project_id)


def posted(request: HttpRequest) -> Any:
    """Form data to bind, also when every field of a POST is empty."""
    return request.POST if request.method == "POST" else None


@contextmanager
def refusals_shown_on(form: forms.BaseForm, renamed: Mapping[str, str] | None = None) -> Iterator[None]:
    """Put a rule's refusal beside its field, so that nothing typed is lost."""
    try:
        yield
    except (Invalid, Conflict) as refusal:
        field = getattr(refusal, "field", "")
        field = (renamed or {}).get(field, field)
        form.add_error(field if field in form.fields else None, str(refusal))


def form_page(
    request: HttpRequest, form: forms.BaseForm, submit: Callable[[], HttpResponse], template: str, **context: Any
) -> HttpResponse:
    if form.is_valid():
        with refusals_shown_on(form):
            return submit()
    return render(request, template, {"form": form, **context})


def redirect_back(request: HttpRequest, otherwise: str) -> HttpResponse:
    back = request.headers.get("Referer", "")
    return redirect(back if url_has_allowed_host_and_scheme(back, request.get_host()) and "//" in back else otherwise)


def search_term(request: HttpRequest) -> str:
    return request.GET.get("q", "").replace("\x00", "").strip()[:500]


class LongList(Protocol):
    """Rows that have a quicker way to their number, and to the newest of them, than to be read whole."""

    @property
    def rows(self) -> QuerySet: ...

    def count(self) -> int: ...

    def recent(self, wanted: int, upto: Any = None) -> QuerySet | None: ...


def table(
    request: HttpRequest, source: QuerySet | LongList, *, search: tuple[str, ...] = (), sorts: Mapping[str, str]
) -> Page:
    """One page of a table, after the request's search and sort. The first of `sorts` is the default."""
    rows = source if isinstance(source, QuerySet) else source.rows
    if search:
        for word in search_term(request).split()[:_MOST_SEARCH_WORDS]:
            rows = rows.filter(Q(*((f"{field}__icontains", word) for field in search), _connector=Q.OR))
    wanted = request.GET.get("sort", "")
    order = sorts.get(wanted.removeprefix("-")) or next(iter(sorts.values()))
    ordering = (*order.split(","), "-pk" if order.startswith("-") else "pk")
    rows = rows.order_by(*ordering)
    paginator = Paginator(rows.reverse() if wanted.startswith("-") else rows, ROWS_PER_PAGE)
    if isinstance(source, QuerySet):
        return paginator.get_page(request.GET.get("page"))
    paginator.count = source.count()
    page = paginator.get_page(request.GET.get("page"))
    if not wanted and page.has_next() and (recent := source.recent(page.end_index())) is not None:
        found = list(recent.order_by(*ordering)[page.start_index() - 1 : page.end_index()])
        page.object_list = found if len(found) == ROWS_PER_PAGE else page.object_list
    return page


def download(chunks: Iterable[bytes], media_type: str, name: str, ending: str) -> StreamingHttpResponse:
    disposition = content_disposition_header(True, f"{slugify(name) or 'export'}.{ending}") or ""
    return StreamingHttpResponse(chunks, content_type=media_type, headers={"Content-Disposition": disposition})
