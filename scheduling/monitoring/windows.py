"""Where one expected delivery ends and the next begins, which decides whether what comes after a miss is late."""

from datetime import datetime, timedelta

from scheduling.models import Batch, Delivery

# The time between a missed deadline and the next delivery is cut into this many parts, with a look in each.
PARTS = 8


def halfway(earlier: datetime, later: datetime) -> datetime:
    return min(later, earlier + (later - earlier) / 2)


def last_missed(batch: Batch) -> Delivery | None:
    return batch.deliveries.filter(status=Delivery.Status.MISSED).order_by("-expected_at").first()


def opening_after_miss(missed: Delivery, following: Delivery) -> datetime:
    """Return the time from which `following` is due. What comes before it is the missed delivery, late."""
    if following.expected_at <= missed.deadline_at:
        return following.expected_at
    part = (following.expected_at - missed.deadline_at) / PARTS
    # A delivery may be as early as it may be late. A cron deadline does not say how late that is.
    leeway = min(part, following.deadline_at - following.expected_at) or part
    opens_at = following.expected_at - leeway
    # After one skipped delivery, a source that always publishes ahead of its slots would otherwise be late for ever.
    usual_time = following.expected_at - _last_lead(missed.batch)
    middle = halfway(missed.deadline_at, following.expected_at)
    if middle <= usual_time < opens_at:
        return max(middle, usual_time - part)
    return opens_at


def _last_lead(batch: Batch) -> timedelta:
    """Return how long before a slot the source last delivered."""
    last = batch.deliveries.exclude(delivered_at=None).order_by("-expected_at").first()
    if last is None or last.delivered_at is None:
        return timedelta()
    slot = last
    if last.status == Delivery.Status.LATE:
        slot = batch.deliveries.filter(expected_at__gt=last.expected_at).order_by("expected_at").first() or last
    return slot.expected_at - last.delivered_at
