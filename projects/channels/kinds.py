"""The kinds of channel. To add one, write its class and list it at the end."""

import smtplib
from abc import abstractmethod
from email.utils import format_datetime
from typing import ClassVar, Literal
from zoneinfo import ZoneInfo

from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.mail import EmailMultiAlternatives
from django.core.validators import validate_email
from django.utils import dateformat

from harvester.common.errors import Invalid
from harvester.common.kinds import Kind, Kinds
from harvester.common.retry_queue import NotSent, Refused
from harvester.common.schemas import Line, Strict
from harvester.engine.net import chat
from projects.models import Message

_NO_MAIL_SERVER = "No mail server is set up. An admin can name one in HARVESTER_MAIL_URL."
_LONGEST_MAIL_ADDRESS = 254
# Starts the stored body of a message whose first parts have been sent.
_CONTINUED = "(continued)\n"


class ChannelParams(Strict):
    address: Line


class ChannelKind(Kind):
    # About how many characters a message about changes may take.
    room: ClassVar[int] = 20_000
    needs_confirmation: ClassVar[bool] = False

    kind: str
    params: ChannelParams

    @abstractmethod
    def check(self) -> None:
        """Raise `Invalid` if nothing can be sent to its address."""

    @abstractmethod
    def summary(self) -> str:
        """Name it without giving a secret away."""

    @abstractmethod
    def send(self, message: Message) -> bool:
        """Send a message or its next part, and say whether more is left."""


class Email(ChannelKind):
    label = "E-mail"
    needs_confirmation = True

    kind: Literal["email"]

    def check(self) -> None:
        try:
            validate_email(self.params.address)
        except ValidationError:
            raise Invalid("address", "This is not an e-mail address.") from None
        if len(self.params.address) > _LONGEST_MAIL_ADDRESS:
            raise Invalid("address", "This address is too long.")
        if not settings.EMAIL_HOST:
            raise Invalid("address", _NO_MAIL_SERVER)

    def summary(self) -> str:
        return self.params.address

    def send(self, message: Message) -> bool:
        if not settings.EMAIL_HOST:
            raise NotSent(_NO_MAIL_SERVER)
        headers = {
            # With the same id each time, a mailbox can drop a message that comes twice.
            "Message-ID": f"<{message.pk}@harvester>",
            "Date": format_datetime(message.created_at),
            "Auto-Submitted": "auto-generated",
        }
        body = f"{_time_of(message)}\n\n{message.body}"
        mail = EmailMultiAlternatives(f"[Harvester] {message.subject}", body, to=[self.params.address], headers=headers)
        if message.html:
            mail.attach_alternative(message.html, "text/html")
        try:
            mail.send()
        except smtplib.SMTPResponseException as error:
            failure = Refused if error.smtp_code >= 500 else NotSent
            raise failure(f"The mail server answered {error.smtp_code}.") from None
        except smtplib.SMTPRecipientsRefused:
            raise NotSent("The mail server refused the address.") from None
        except OSError as error:
            raise NotSent(f"The mail server could not be used: {error.strerror or error}") from None
        return False


class Chat(ChannelKind):
    label = "Chat service"
    # With its headline it stays under 2,000 characters, which most services take in one message.
    room = 1_400

    kind: Literal["chat"]

    def check(self) -> None:
        if problem := chat.check(self.params.address, settings.ADDRESS_GUARD):
            raise Invalid("address", problem)

    def summary(self) -> str:
        service = self.params.address.partition("://")[0]
        return f"{service.lower()[:20]}://…"

    def send(self, message: Message) -> bool:
        ending = f" {_CONTINUED}" if message.body.startswith(_CONTINUED) else "\n"
        heading = _time_of(message) + ending
        body = message.body.removeprefix(_CONTINUED)
        outcome = chat.send(self.params.address, settings.ADDRESS_GUARD, body, heading=heading)
        if outcome.problem:
            failure = Refused if outcome.is_refused else NotSent
            raise failure(outcome.problem)
        if not outcome.rest:
            return False
        message.body = _CONTINUED + outcome.rest
        message.refusals = 0
        # No row is left if the channel was removed meanwhile.
        return bool(Message.objects.filter(pk=message.pk).update(body=message.body, refusals=0))


def _time_of(message: Message) -> str:
    """Return when the message was written, in its reader's zone. It may arrive much later."""
    local = message.created_at.astimezone(ZoneInfo(message.channel.user.timezone or "UTC"))
    return f"{dateformat.format(local, 'D j M Y, H:i')} {local.tzname()}"


CHANNEL_KINDS: Kinds[ChannelKind] = Kinds("channel", Email, Chat)
