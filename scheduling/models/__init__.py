from scheduling.models.batches import Batch, BatchQuery, BatchQuerySet, Execution, OpenRun, SiteTrouble, State, Trigger
from scheduling.models.destinations import Destination, Shipment
from scheduling.models.monitoring import Delivery, Monitor, Publication, SavedSearch

__all__ = [
    "Batch",
    "BatchQuery",
    "BatchQuerySet",
    "Delivery",
    "Destination",
    "Execution",
    "Monitor",
    "OpenRun",
    "Publication",
    "SavedSearch",
    "Shipment",
    "SiteTrouble",
    "State",
    "Trigger",
]
