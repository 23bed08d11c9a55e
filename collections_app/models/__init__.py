from collections_app.models.chain import Link
from collections_app.models.collections import Collection
from collections_app.models.documents import Blob, Capture, Document, GoldPage, IgnoreRule, LastLook, Page, Seen
from collections_app.models.runs import CheckSpan, LogLine, Outcome, Result, Run, SourceKind, Status
from collections_app.models.work import Found, Heartbeat, Host, Lease, Slice

__all__ = [
    "Blob",
    "Capture",
    "CheckSpan",
    "Collection",
    "Document",
    "Found",
    "GoldPage",
    "Heartbeat",
    "Host",
    "IgnoreRule",
    "LastLook",
    "Lease",
    "Link",
    "LogLine",
    "Outcome",
    "Page",
    "Result",
    "Run",
    "Seen",
    "Slice",
    "SourceKind",
    "Status",
]
