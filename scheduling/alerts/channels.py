"""Where each user wants to be told, and of what."""

from typing import Literal

from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.validators import validate_email
from django.db import transaction
from django.db.models import QuerySet
from pydantic import Field, StrictBool

from harvester.engine import chat
from projects import audit
from projects.encryption import encrypt
from projects.errors import Conflict, Invalid
from projects.models import Channel, User
from projects.outbox.retrying import try_now, with_backlog
from projects.outbox.sending import NO_MAIL_SERVER, post
from projects.schemas import Line, Strict
from scheduling.alerts import digests

MOST_CHANNELS = 20


class Topics(Strict):
    alerts: StrictBool = True
    digest: StrictBool = Field(False, description="A list of the day's changes, at 07:00 in the user's zone.")


class ChannelIn(Topics):
    kind: Literal["email", "chat"]
    address: Line = Field(description="An e-mail address, or an Apprise URL. The URL is never shown again.")


def channels_of(user: User) -> QuerySet[Channel]:
    return with_backlog(user.channels.order_by("created_at"), "messages")


def add_channel(user: User, wanted: ChannelIn) -> Channel:
    address = wanted.address.strip()
    if user.channels.count() >= MOST_CHANNELS:
        raise Conflict(f"A user has at most {MOST_CHANNELS} channels.")
    if problem := _mail_problem(address) if wanted.kind == "email" else chat.check(address, settings.ADDRESS_GUARD):
        raise Invalid("address", problem)
    label = address if wanted.kind == "email" else f"{address.partition('://')[0].lower()[:20]}://…"
    with transaction.atomic():
        channel = user.channels.create(kind=wanted.kind, label=label, sealed_address=encrypt(address))
        audit.record(user, "channel.added", channel)
        choose_topics(channel, wanted)
    return channel


def choose_topics(channel: Channel, topics: Topics) -> None:
    channel.alerts = topics.alerts
    if topics.digest != channel.digest:
        channel.digest_due_at = digests.next_due(channel.user) if topics.digest else None
        channel.digest_bookmark = digests.end_of_changes(channel.user).stored()
    channel.save(update_fields=["alerts", "digest_due_at", "digest_bookmark"])


@transaction.atomic
def send_test(channel: Channel) -> None:
    """Send a test message. If other messages are waiting, try those now instead."""
    if not channel.messages.exists():
        post(channel, "A test", f"This channel reaches {channel.user}.")
    try_now(Channel.objects.filter(pk=channel.pk))


@transaction.atomic
def remove_channel(channel: Channel) -> None:
    audit.record(channel.user, "channel.removed", channel)
    channel.delete()


def _mail_problem(address: str) -> str:
    try:
        validate_email(address)
    except ValidationError:
        return "This is not an e-mail address."
    return "This address is too long." if len(address) > 254 else "" if settings.EMAIL_HOST else NO_MAIL_SERVER
