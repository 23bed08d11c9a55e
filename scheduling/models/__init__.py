from scheduling.models.batches import Batch, BatchQuery, BatchQuerySet, Execution, OpenRun, SiteTrouble, State, Trigger
from scheduling.models.destinations import Destination, Shipment
from scheduling.models.monitoring import Delivery, Monitor, Publication, SavedSearch
from scheduling.models.telling import ChannelChoice, Telling

__all__ = [
    "Batch",
    "BatchQuery",
    "BatchQuerySet",
    "ChannelChoice",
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
    "Telling",
    "Trigger",
]
