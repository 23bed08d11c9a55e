"""Reads stored versions again, so that texts which were stored under different settings can be compared."""

from django.conf import settings

from collections_app.models import Capture
from collections_app.storage import DamagedBlob
from harvester.engine.ads import ad_blocker
from harvester.engine.compare.lines import Fetch
from harvester.engine.extract import extract_html
from harvester.engine.failures import Failure
from harvester.engine.settings.affects import Affects
from harvester.engine.settings.options import Options

# The fields of a capture that `reading_key` needs.
READING_FIELDS = ("options", "rules", "extractor_version", "text_from_browser")
# After one of these errors, the stored text has to serve.
UNREADABLE = (DamagedBlob, Failure, OSError)


def reading_key(capture: Capture) -> str:
    """Return a key that is equal for captures whose texts were read in the same way."""
    options_key = capture.page_options.key(Affects.READING, Affects.RENDERING)
    return f"{options_key} {capture.extractor_version} {capture.text_from_browser}"


def read_again(source: Fetch, options: Options) -> str | None:
    """Return the title and text that these options give. A file gives None, since no option changes its text."""
    if source.rendered is None and not source.response.is_html:
        return None
    html = source.response.text() if source.rendered is None else source.rendered
    content = extract_html(html, source.response.url, options=options, ads=ad_blocker(settings.FILTER_LISTS))
    return f"{content.metadata.title}\n{content.text}"
