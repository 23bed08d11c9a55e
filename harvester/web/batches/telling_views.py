"""Watch these pages, the preview of Tell me, and the channels that get a batch's changes."""

from uuid import UUID

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from harvester.web.batches.telling_forms import ChannelsForm, TellMeForm, WatchForm
from harvester.web.queries.views import tab_context
from harvester.web.shared.forms import form_page, posted
from harvester.web.shared.lookups import find_query
from harvester.web.shared.views import SignedInRequest
from harvester.workflows import watching
from projects.access import require_analyst
from scheduling.alerts import channels
from scheduling.alerts.past import past_changes
from scheduling.batches.access import find_batch


def watch_pages(request: SignedInRequest, query_id: UUID) -> HttpResponse:
    user = request.user
    query = find_query(request, query_id)
    require_analyst(user, query.project)
    form = WatchForm(user, query, posted(request))

    def start() -> HttpResponse:
        batch = watching.watch(user, query, form.wanted())
        messages.success(request, f"“{batch}” is being harvested. From its next run on, you are told what changes.")
        for channel in channels.channels_for(user, batch):
            if not channel.confirmed:
                messages.info(request, f"To get mail at {channel}, open the link that is sent there.")
        return redirect(batch)

    return form_page(request, form, start, template="queries/watch.html", **tab_context(request, query))


@require_POST
def preview(request: SignedInRequest, batch_id: UUID) -> HttpResponse:
    batch = find_batch(request.user, batch_id)
    form = TellMeForm(request.POST)
    changes = past_changes(request.user, batch, form.notify) if form.is_valid() and form.notify else []
    context = {"form": form, "changes": changes, "told": sum(1 for change in changes if change.is_told)}
    return render(request, "batches/tell_me_preview.html", context)


def choose_channels(request: SignedInRequest, batch_id: UUID) -> HttpResponse:
    user = request.user
    batch = find_batch(user, batch_id)
    form = ChannelsForm(user, posted(request), initial={"channels": channels.channels_for(user, batch)})

    def save() -> HttpResponse:
        channels.choose_channels(user, batch, form.channel_ids())
        return redirect(batch)

    return form_page(request, form, save, template="batches/channels.html", batch=batch)
