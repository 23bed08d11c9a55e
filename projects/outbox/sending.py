"""Alerts and other messages, and their way out by e-mail and chat."""

import smtplib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from textwrap import shorten

from django.conf import settings
from django.core.mail import EmailMessage
from django.urls import reverse

from harvester.engine import chat
from harvester.home import public_url
from projects.encryption import decrypt
from projects.models import Alert, Channel, Message
from projects.outbox.retrying import NotSent, Outbox, wake

NO_MAIL_SERVER = "No mail server is set up. An admin can name one in HARVESTER_MAIL_URL."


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
def _connect(channel: Channel) -> Iterator[Callable[[Message], None]]:
    if not channel.user.is_active:
        raise NotSent("Its user has been deactivated.")
    if (address := decrypt(channel.sealed_address)) is None:
        raise NotSent("Its address was stored under another secret key. Add the channel again.")
    yield partial(_mail if channel.kind == Channel.Kind.EMAIL else _chat, address)


def _mail(address: str, message: Message) -> None:
    if not settings.EMAIL_HOST:
        raise NotSent(NO_MAIL_SERVER)
    # With the same id each time, a mailbox can drop a message that comes twice.
    headers = {"Message-ID": f"<{message.pk}@harvester>", "Auto-Submitted": "auto-generated"}
    try:
        EmailMessage(f"[Harvester] {message.subject}", message.body, to=[address], headers=headers).send()
    except smtplib.SMTPResponseException as error:
        raise NotSent(f"The mail server answered {error.smtp_code}.") from None
    except smtplib.SMTPRecipientsRefused:
        raise NotSent("The mail server refused the address.") from None
    except OSError as error:
        raise NotSent(f"The mail server could not be used: {error.strerror or error}") from None


def _chat(address: str, message: Message) -> None:
    if problem := chat.send(address, settings.ADDRESS_GUARD, message.body):
        raise NotSent(problem)


def _report(channel: Channel, is_failing: bool) -> None:
    if is_failing:
        message = f"Messages to {channel} keep failing. {channel.last_error} They are kept, and sent when it works."
        Alert.objects.create(user=channel.user, kind="channel_failing", message=message)


MESSAGES = Outbox(Channel, "messages", "created_at", _connect, _report)
