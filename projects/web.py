"""What the views and forms of all apps share."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any
from uuid import UUID

from django import forms
from django.core.paginator import Page, Paginator
from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.http import url_has_allowed_host_and_scheme

from projects.errors import Conflict, Invalid
from projects.models import NAME_LENGTH, Project, User

ROWS_PER_PAGE = 50


class SignedInRequest(HttpRequest):
    user: User


class NameField(forms.CharField):
    def __init__(self, **options: Any) -> None:
        super().__init__(max_length=NAME_LENGTH, **options)

    def to_python(self, value: Any) -> str:
        return " ".join((super().to_python(value) or "").split())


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


def table(request: HttpRequest, rows: QuerySet, *, search: tuple[str, ...] = (), sorts: Mapping[str, str]) -> Page:
    """One page of a table, after the request's search and sort. The first of `sorts` is the default."""
    if search and (term := search_term(request)):
        rows = rows.filter(Q(*((f"{field}__icontains", term) for field in search), _connector=Q.OR))
    wanted = request.GET.get("sort", "")
    order = sorts.get(wanted.removeprefix("-")) or next(iter(sorts.values()))
    rows = rows.order_by(*order.split(","), "-pk" if order.startswith("-") else "pk")
    return Paginator(rows.reverse() if wanted.startswith("-") else rows, ROWS_PER_PAGE).get_page(
        request.GET.get("page")
    )
