"""The way out for messages. One may wait for days, so its receiver's access is checked again as it leaves."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from collections_app.models import Collection
from projects.channels import sending
from projects.models import Channel, Message


@contextmanager
def _connect(channel: Channel) -> Iterator[sending.Send]:
    def send_if_readable(message: Message) -> bool:
        readable = Collection.objects.visible_to(channel.user).filter(pk__in=message.about)
        return readable.count() == len(message.about) and bool(send(message))

    with sending.MESSAGES.connect(channel) as send:
        yield send_if_readable


MESSAGES = replace(sending.MESSAGES, connect=_connect)
