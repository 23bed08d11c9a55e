from typing import Any

from django import forms

from harvester.web.shared.edit_forms import EditForm
from projects.channels.kinds import CHANNEL_KINDS
from projects.models import Channel


class ChannelForm(forms.Form):
    kind = forms.ChoiceField(
        label="Send by", choices=CHANNEL_KINDS.choices, widget=forms.RadioSelect, initial=CHANNEL_KINDS.names[0]
    )
    address = forms.RegexField(
        r"^[^\x00-\x1f\x7f]*$",
        max_length=4096,
        strip=True,
        help_text="An e-mail address or, for chat, an Apprise URL such as slack://TokenA/TokenB/TokenC.",
    )
    alerts = forms.BooleanField(label="Alerts, as they happen", required=False, initial=True)
    digest = forms.BooleanField(label="A daily digest of changes, at 07:00", required=False)


class TopicsForm(EditForm):
    alerts = forms.BooleanField(required=False)
    digest = forms.BooleanField(required=False)

    def __init__(self, channel: Channel, data: Any = None) -> None:
        super().__init__(data, initial={"alerts": channel.alerts, "digest": channel.digest}, auto_id=False)
