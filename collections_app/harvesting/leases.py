"""A worker's lease. Whatever it writes is accepted only while the lease lasts."""

import os
import socket
from datetime import timedelta

from django.conf import settings
from django.utils import timezone

from collections_app.models import Lease, Run

LEASE_LIFE = timedelta(seconds=15)


class LeaseLost(Exception):
    """Others took this worker for dead, and have its work now."""


def this_home() -> str:
    return f"{socket.gethostname()}:{settings.HOME}"


def open_lease(only_run: Run | None) -> Lease:
    return Lease.objects.create(
        expires_at=timezone.now() + LEASE_LIFE, only_run=only_run, home=this_home(), pid=os.getpid()
    )


def renew(lease: Lease) -> None:
    """Extend the lease. Inside a transaction this also fences it: the lease cannot be taken away before that ends."""
    if not Lease.objects.filter(pk=lease.pk).update(expires_at=timezone.now() + LEASE_LIFE):
        raise LeaseLost
