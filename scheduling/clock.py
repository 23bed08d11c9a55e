"""After the clock has been set back, all that was planned lies too far ahead."""

from django.utils import timezone

from collections_app.models import Host, Run
from scheduling.batches.access import lock
from scheduling.batches.next_fire import arm
from scheduling.batches.pausing import pausing_on_error
from scheduling.models import Delivery, Monitor, Trigger


def start_over() -> None:
    """Plan everything again from now on. A slot that comes round a second time is still fired only once."""
    now = timezone.now()
    for trigger in Trigger.objects.filter(next_fire_at__gt=now).order_by("batch"):
        with pausing_on_error(trigger.batch_id, "plan its next run"):
            batch = lock(trigger.batch_id)
            if batch is None:
                continue
            if current := batch.triggers.filter(pk=trigger.pk).first():
                arm(current, batch)
    Run.objects.filter(retry_at__gt=now).update(retry_at=now)
    Run.objects.active().filter(served_at__gt=now).update(served_at=now)
    Host.objects.filter(paused_until__gt=now).update(paused_until=None)
    Delivery.objects.filter(expected_at__gt=now).delete()
    Monitor.objects.filter(enabled=True).update(due_at=now)
