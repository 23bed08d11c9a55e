"""Alerts and other messages, and their way out by e-mail and chat."""

import smtplib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from email.utils import format_datetime
from functools import partial
from textwrap import shorten
from zoneinfo import ZoneInfo

from django.conf import settings
from django.core.mail import EmailMessage
from django.urls import reverse
from django.utils import dateformat

from harvester.engine import chat
from harvester.home import public_url
from projects.encryption import decrypt
from projects.models import Alert, Channel, Message
from projects.outbox.retrying import NotSent, Outbox, Refused, wake

NO_MAIL_SERVER = "No mail server is set up. An admin can name one in HARVESTER_MAIL_URL."
# Failed tries, which take about half a minute, before the message itself is suspected.
_SUSPECTED_AFTER = 4
# Starts the stored body of a message whose first parts have been sent.
_CONTINUED = "(continued)\n"

# Sends a message or its next part, and says whether more is left.
Send = Callable[[Message], bool]


def raise_alerts(alerts: Iterable[Alert], details: str = "") -> None:
    """In the caller's transaction. `details` go only into the messages."""
    by_user = {alert.user_id: alert for alert in Alert.objects.bulk_create(alerts)}
    for channel in Channel.objects.filter(user__in=by_user, alerts=True).order_by("pk"):
        alert = by_user[channel.user_id]
        path = reverse("batch", args=[alert.job_id]) if alert.job_id else reverse("alerts")
        post(channel, alert.message, "\n\n".join(filter(None, [alert.message, details, public_url() + path])))


def post(channel: Channel, subject: str, body: str) -> None:
    channel.messages.create(subject=shorten(subject, 110, placeholder=" …"), body=body)
    wake(Channel.objects.filter(pk=channel.pk))


@contextmanager
def _connect(channel: Channel) -> Iterator[Send]:
    if not channel.user.is_active:
        raise NotSent("Its user has been deactivated.")
    if (address := decrypt(channel.sealed_address)) is None:
        raise NotSent("Its address was stored under another secret key. Add the channel again.")
    send = partial(_mail if channel.kind == Channel.Kind.EMAIL else _chat, address)
    yield partial(_send_or_give_up, send)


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


def _time_of(message: Message) -> str:
    """Return when the message was written, in its reader's zone. It may arrive much later."""
    local = message.created_at.astimezone(ZoneInfo(message.channel.user.timezone or "UTC"))
    return f"{dateformat.format(local, 'D j M Y, H:i')} {local.tzname()}"


def _mail(address: str, message: Message) -> bool:
    if not settings.EMAIL_HOST:
        raise NotSent(NO_MAIL_SERVER)
    headers = {
        # With the same id each time, a mailbox can drop a message that comes twice.
        "Message-ID": f"<{message.pk}@harvester>",
        "Date": format_datetime(message.created_at),
        "Auto-Submitted": "auto-generated",
    }
    body = f"{_time_of(message)}\n\n{message.body}"
    try:
        EmailMessage(f"[Harvester] {message.subject}", body, to=[address], headers=headers).send()
    except smtplib.SMTPResponseException as error:
        failure = Refused if error.smtp_code >= 500 else NotSent
        raise failure(f"The mail server answered {error.smtp_code}.") from None
    except smtplib.SMTPRecipientsRefused:
        raise NotSent("The mail server refused the address.") from None
    except OSError as error:
        raise NotSent(f"The mail server could not be used: {error.strerror or error}") from None
    return False


def _chat(address: str, message: Message) -> bool:
    heading = _time_of(message) + (f" {_CONTINUED}" if message.body.startswith(_CONTINUED) else "\n")
    outcome = chat.send(address, settings.ADDRESS_GUARD, message.body.removeprefix(_CONTINUED), heading=heading)
    if outcome.problem:
        failure = Refused if outcome.is_refused else NotSent
        raise failure(outcome.problem)
    if not outcome.rest:
        return False
    message.body = _CONTINUED + outcome.rest
    message.refusals = 0
    # No row is left if the channel was removed meanwhile.
    return bool(Message.objects.filter(pk=message.pk).update(body=message.body, refusals=0))


def _report(channel: Channel, is_failing: bool) -> None:
    if is_failing:
        message = f"Messages to {channel} keep failing. {channel.last_error} They are kept, and sent when it works."
        Alert.objects.create(user=channel.user, kind="channel_failing", message=message)


MESSAGES = Outbox(Channel, "messages", "created_at", _connect, _report, keeps_order=True)
