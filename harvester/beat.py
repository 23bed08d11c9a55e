"""django-celery-beat's scheduler, which would otherwise stay silent for as long as the clock has been set back."""

from datetime import timedelta
from typing import Any

from django.utils import timezone
from django_celery_beat.schedulers import DatabaseScheduler


class Scheduler(DatabaseScheduler):  # type: ignore[misc]
    def tick(self, *arguments: Any, **options: Any) -> Any:
        for entry in (self._schedule or {}).values():
            if entry.last_run_at > timezone.now() + timedelta(seconds=1):
                now = timezone.now()
                entry.last_run_at = now
                entry.model.last_run_at = now
                self.populate_heap()
        return super().tick(*arguments, **options)
