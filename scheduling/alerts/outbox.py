"""The way out for messages. One may wait for days, so its receiver's access is checked again as it leaves."""

from collections.abc import Iterator
from contextlib import contextmanager
from copy import copy
from dataclasses import replace

from django.urls import reverse

from collections_app.models import Collection
from harvester.home import public_url
from projects.channels import sending
from projects.models import Channel, Message


@contextmanager
def _connect(channel: Channel) -> Iterator[sending.Send]:
    def send_if_readable(message: Message) -> bool:
        readable = Collection.objects.visible_to(channel.user).filter(pk__in=message.about).count()
        if readable == len(message.about):
            return bool(send(message))
        return readable > 0 and bool(send(_pointer_in_place_of(message)))

    with sending.MESSAGES.connect(channel) as send:
        yield send_if_readable


def _pointer_in_place_of(message: Message) -> Message:
    """Return what is sent of a digest or report that its receiver may now read only in part."""
    pointer = copy(message)
    pointer.subject = "There are changes to read"
    pointer.body = (
        "A message for you quoted a collection that you can no longer read, so it was not sent. "
        f"The other changes in it are here: {public_url()}{reverse('change-list')}"
    )
    pointer.html = ""
    return pointer


MESSAGES = replace(sending.MESSAGES, connect=_connect)
