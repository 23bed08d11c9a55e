"""What a collection already holds of the pages that a run is about to visit."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from django.db.models import F, FilteredRelation, Q
from django.utils import timezone

from collections_app.models import Capture, Page, Run
from harvester.engine.errands import Known
from harvester.engine.extract import EXTRACTOR_VERSION
from harvester.engine.options import Options

# A server can go on answering 304 for a page that has changed, so now and then we do not ask.
MOST_NOT_MODIFIED_IN_A_ROW = 9
LONGEST_WITHOUT_BODY = timedelta(days=7)

_SEEN_FIELDS = (
    "version",
    "settings_key",
    "fingerprint",
    "body_sha256",
    "script_signature",
    "final_url",
    "validators",
    "surroundings",
    "links",
    "likeness",
    "lacking_images",
    "fetched_at",
    "not_modified_count",
)


@dataclass
class History:
    """The default is a page that the collection has never held."""

    page_id: int | None = None
    version: int = 0
    document_id: int | None = None
    gone_at: datetime | None = None
    script_built: bool = False
    seen_version: int | None = None
    known: Known | None = None
    rendered_with: Options | None = None


def settings_key(options: Options) -> str:
    return f"{EXTRACTOR_VERSION}:{options.key()}:{options.reads_links:d}"


def load_histories(run: Run, options: dict[str, Options]) -> dict[str, History]:
    """For each address in `options`."""
    urls = list(options)
    rows = (
        Page.objects.filter(collection=run.collection_id, url__in=urls)
        .annotate(
            latest=FilteredRelation("documents", condition=Q(documents__version=F("version"))),
            ours=FilteredRelation("seen", condition=Q(seen__source_id=run.source_id)),
        )
        .values_list(
            "url", "pk", "version", "latest__pk", "gone_at", "script_built", *(f"ours__{f}" for f in _SEEN_FIELDS)
        )
    )
    histories = {url: History() for url in urls}
    oldest_trusted = timezone.now() - LONGEST_WITHOUT_BODY
    for url, *values in rows:
        seen = dict(zip(_SEEN_FIELDS, values[5:], strict=True))
        history = histories[url] = History(*values[:5], seen_version=seen["version"])  # type: ignore[misc]
        # What this source saw only counts while it is still the collection's latest version.
        if (
            seen["version"] == history.version
            and seen["settings_key"] == settings_key(options[url])
            and history.gone_at is None
        ):
            history.known = _known(seen, oldest_trusted)
    unknown = {each.document_id: url for url, each in histories.items() if each.page_id and not each.known}
    rendered: defaultdict[str, list[Options]] = defaultdict(list)
    for capture in Capture.objects.filter(document__in=unknown, text_from_browser=True).order_by("pk"):
        rendered[unknown[capture.document_id]].append(capture.page_options)
    for url, used in rendered.items():
        histories[url].rendered_with = None if any(map(options[url].renders_like, used)) else used[-1]
    return histories


def _known(seen: dict[str, Any], oldest_trusted: datetime) -> Known:
    trusted = seen["not_modified_count"] < MOST_NOT_MODIFIED_IN_A_ROW and seen["fetched_at"] > oldest_trusted
    validators = seen["validators"] if trusted else {}
    return Known(
        seen["fingerprint"],
        seen["body_sha256"],
        seen["script_signature"],
        validators,
        seen["final_url"],
        seen["surroundings"],
        seen["links"],
        seen["likeness"],
        seen["lacking_images"],
    )
