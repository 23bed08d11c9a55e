"""Queues a run's documents for its batch's destinations, and sends them, apart from all harvesting."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from collections_app import bulk
from collections_app.models import Collection, Document, Run
from projects.errors import Refusal
from projects.outbox.retrying import NotSent, Outbox, wake
from scheduling.alerts.raising import alert, those_responsible
from scheduling.models import Batch, Destination, Shipment


def queue_documents(batch: Batch, run: Run) -> None:
    """All that were new to the batch, also those that a colleague's run had stored first."""
    if not run.deliveries or not (destinations := list(batch.destinations.values_list("pk", flat=True))):
        return
    delivered = run.log.filter(delivered=True).exclude(document=None).values_list("document", flat=True)
    documents = sorted(set(delivered))
    rows = [{"destination_id": to, "document_id": each, "refusals": 0} for to in destinations for each in documents]
    bulk.insert(Shipment, rows, unique=("destination_id", "document_id"))
    wake(batch.destinations.all())


@contextmanager
def _connect(destination: Destination) -> Iterator[Callable[[Shipment], None]]:
    from scheduling.destinations.carriers import carrier_for  # With the HTTP client, which a scheduler seldom needs.

    author = destination.author
    if not destination.params:
        raise NotSent("It was stored under another secret key. Edit it, and enter it again.")
    lost = NotSent(
        f"It sends with the rights of {author or 'a deleted user'}, who may no longer read these documents. "
        "Edit and save it to send with yours."
    )
    if author is None:
        raise lost

    def send(shipment: Shipment) -> None:
        documents = Document.objects.filter(pk=shipment.document_id).select_related("page", "collection")
        if document := documents.visible_to(author).first():
            carry(document)
        elif documents.filter(collection__in=Collection.objects.on_stage()).exists():
            raise lost

    try:
        with carrier_for(destination, author) as carry:
            yield send
    except Refusal as refusal:
        raise NotSent(str(refusal)) from None


def _report(destination: Destination, is_failing: bool) -> None:
    batch = destination.batch
    if is_failing:
        kind, message = (
            "destination_failing",
            (
                f"“{batch}” keeps failing to send to {destination}. {destination.last_error}"
                f" Documents waiting: {destination.shipments.count():,}. They are kept, and sent once it works."
            ),
        )
    else:
        kind, message = "destination_recovered", f"“{batch}” sends to {destination} again."
    alert([*those_responsible(batch), destination.author], batch, kind, message)


SHIPMENTS = Outbox(Destination, "shipments", "pk", _connect, _report, counter="sent")
