"""Mail goes only to an address whose holder has followed a link that was sent to it."""

from datetime import timedelta

from django.core import signing
from django.urls import reverse
from django.utils import timezone

from harvester.common.errors import NotFound
from harvester.common.retry_queue import wake
from harvester.home import public_url
from projects.models import Channel

VALID_FOR = timedelta(days=7)
_PAUSE_BETWEEN_REQUESTS = timedelta(minutes=5)
_SALT = "channel confirmation"


def was_just_asked(channel: Channel) -> bool:
    """Say whether it is too soon for another link. Its address may be a stranger's."""
    if channel.confirmed or channel.last_sent_at is None:
        return False
    return timezone.now() - channel.last_sent_at < _PAUSE_BETWEEN_REQUESTS


def ask_for_confirmation(channel: Channel) -> None:
    if was_just_asked(channel):
        return
    link = public_url() + reverse("channel-confirm", args=[signing.dumps(str(channel.pk), salt=_SALT)])
    body = (
        f"The Harvester user “{channel.user}” wants messages sent to this address. To agree, confirm it here within "
        f"{VALID_FOR.days} days:\n\n{link}\n\nOtherwise do nothing, and no such message will be sent."
    )
    channel.messages.create(subject="Confirm this address", body=body)
    wake(Channel.objects.filter(pk=channel.pk))


def channel_of(token: str) -> Channel:
    try:
        return Channel.objects.get(pk=signing.loads(token, salt=_SALT, max_age=VALID_FOR))
    except (signing.BadSignature, Channel.DoesNotExist):
        raise NotFound("This link is not valid, or has expired. Ask for another under Notifications.") from None


def confirm(channel: Channel) -> None:
    channel.confirmed = True
    Channel.objects.filter(pk=channel.pk).update(confirmed=True)
