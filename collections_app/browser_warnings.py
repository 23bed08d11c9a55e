"""Lets admins see which machines open strangers' pages without Chromium's sandbox."""

from datetime import timedelta

from django.utils import timezone

from collections_app.models import BrowserWarning
from harvester.common import bulk
from projects.models import User

# By then its machine has most likely been retired.
SHOWN_FOR = timedelta(days=30)


def note_browser_start(home: str, warning: str) -> None:
    """Record how a machine's browser has started. No warning means that it has its sandbox."""
    if warning:
        bulk.insert(BrowserWarning, [{"home": home, "text": warning, "at": timezone.now()}], unique=["home"])
    else:
        BrowserWarning.objects.filter(home=home).delete()


def warnings_for(user: User) -> list[str]:
    if not user.is_admin:
        return []
    recent = BrowserWarning.objects.filter(at__gt=timezone.now() - SHOWN_FOR).order_by("home")
    messages = []
    for warning in recent:
        machine = warning.home.partition(":")[0]
        messages.append(f"On {machine}: {warning.text}")
    return messages
