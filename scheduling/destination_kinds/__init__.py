"""The kinds of destination. To add one, write a module beside these and list its class here."""

from harvester.common.kinds import Kinds
from scheduling.destination_kinds import folder, s3, webhook
from scheduling.destination_kinds.base import DestinationKind

DESTINATION_KINDS: Kinds[DestinationKind] = Kinds("destination", folder.Folder, s3.S3, webhook.Webhook)
