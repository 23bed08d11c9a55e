"""Alerts and other messages, and their way out through users' channels."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from textwrap import shorten
from uuid import UUID

from django.urls import reverse

from harvester.common.encryption import decrypt
from harvester.common.kinds import UnknownKind
from harvester.common.retry_queue import NotSent, Outbox, Refused, wake
from harvester.home import public_url
from projects.channels.kinds import CHANNEL_KINDS
from projects.models import Alert, Channel, Message

# Failed tries, which take about half a minute, before the message itself is suspected.
_SUSPECTED_AFTER = 4

# Sends a message or its next part, and says whether more is left.
Send = Callable[[Message], bool]


def raise_alerts(alerts: Iterable[Alert]) -> None:
    """Save alerts and queue their messages, in the caller's transaction."""
    by_user = {alert.user_id: alert for alert in Alert.objects.bulk_create(alerts)}
    for channel in Channel.objects.filter(user__in=by_user, alerts=True).order_by("pk"):
        alert = by_user[channel.user_id]
        path = reverse("batch", args=[alert.job_id]) if alert.job_id else reverse("alerts")
        about = [alert.collection_id] if alert.collection_id else []
        post(channel, alert.message, f"{alert.message}\n\n{public_url()}{path}", about=about)


def post(channel: Channel, subject: str, body: str, html: str = "", *, about: Iterable[UUID] = ()) -> None:
    """Queue a message, unless the channel awaits confirmation. `about` names the collections that it quotes."""
    if channel.confirmed:
        subject = shorten(subject, 110, placeholder=" …")
        channel.messages.create(subject=subject, body=body, html=html, about=sorted(set(map(str, about))))
        wake(Channel.objects.filter(pk=channel.pk))


@contextmanager
def _connect(channel: Channel) -> Iterator[Send]:
    if not channel.user.is_active:
        raise NotSent("Its user has been deactivated.")
    if (address := decrypt(channel.sealed_address)) is None:
        raise NotSent("Its address was stored under another secret key. Add the channel again.")
    try:
        kind = CHANNEL_KINDS.named(channel.kind)
    except UnknownKind as error:
        raise NotSent(str(error)) from None
    yield partial(_send_or_give_up, kind.restored({"address": address}).send)


def _send_or_give_up(send: Send, message: Message) -> bool:
    """Send a message. One that a working channel keeps refusing gives way to a notice, so that the rest can follow."""
    try:
        return send(message)
    except Refused:
        if message.refusals < _SUSPECTED_AFTER:
            raise
    # A wrong token is refused in the same way. Then the notice fails too, and the message is kept.
    send(_notice_of_refusal(message))
    try:
        return send(message)  # The channel may have been mended just before the notice.
    except Refused:
        return False


def _notice_of_refusal(message: Message) -> Message:
    # It quotes nothing, since any word may be what was refused.
    body = (
        f"This channel refused a message. Your alerts and changes are in Harvester: {public_url()}{reverse('alerts')}"
    )
    return Message(channel=message.channel, created_at=message.created_at, subject="A message was refused", body=body)


def _report(channel: Channel, is_failing: bool) -> None:
    if is_failing:
        message = f"Messages to {channel} keep failing. {channel.last_error} They are kept, and sent when it works."
        Alert.objects.create(user=channel.user, kind="channel_failing", message=message)


MESSAGES = Outbox(Channel, queue="messages", order="created_at", connect=_connect, report=_report, keeps_order=True)
