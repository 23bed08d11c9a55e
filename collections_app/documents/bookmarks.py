"""How far someone has read in the captures of some collections.

One id for them all would not do. PostgreSQL hands ids out before their transactions commit, so a lower one can appear
after a higher one has been read. Within a collection that cannot happen, since its captures are written under its lock.
"""

from dataclasses import dataclass, field
from typing import Self, TypedDict

from django.db.models import BigIntegerField, Case, Max, OuterRef, Q, QuerySet, Subquery, Value, When
from django.db.models.functions import Coalesce

from collections_app.models import Capture, Collection


class StoredBookmark(TypedDict):
    last_read: dict[str, int]
    in_others: int


@dataclass(frozen=True)
class Bookmark:
    # The id of the last capture that was read, by collection.
    last_read: dict[str, int] = field(default_factory=dict)
    # The same for any collection that was made, or came into view, later.
    in_others: int = 0

    @classmethod
    def at_end_of(cls, collections: QuerySet[Collection], *, in_others: int = 0) -> Self:
        newest = Capture.objects.filter(collection=OuterRef("pk")).order_by("-pk").values("pk")[:1]
        ends = collections.order_by().values_list("pk", Coalesce(Subquery(newest), 0, output_field=BigIntegerField()))
        return cls({str(pk): end for pk, end in ends}, in_others)

    def stored(self) -> StoredBookmark:
        return StoredBookmark(last_read=dict(self.last_read), in_others=self.in_others)

    def place_in(self, collection_id: object) -> int:
        return self.last_read.get(str(collection_id), self.in_others)

    def has_passed(self, capture: Capture) -> bool:
        return capture.pk <= self.place_in(capture.collection_id)

    def captures_until(self, later: "Bookmark") -> QuerySet[Capture]:
        """Return the captures after this bookmark and up to the later one, in that one's collections."""
        ends = {pk: end for pk, end in later.last_read.items() if end > self.place_in(pk)}
        if not ends:
            return Capture.objects.none()
        starts = {pk: self.place_in(pk) for pk in ends}
        # The plain bounds are for the index.
        roughly = Q(collection__in=list(ends), pk__gt=min(starts.values()))
        return Capture.objects.filter(roughly, pk__gt=_by_collection(starts), pk__lte=_by_collection(ends))


def newest_capture_id() -> int:
    return Capture.objects.aggregate(newest=Max("pk"))["newest"] or 0


def _by_collection(ids: dict[str, int]) -> Case:
    cases = [When(collection=collection_id, then=Value(capture_id)) for collection_id, capture_id in ids.items()]
    return Case(*cases, output_field=BigIntegerField())
