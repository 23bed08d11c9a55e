from django.contrib.auth.views import LogoutView
from django.urls import path

from collections_app import views as collections
from collections_app.documents import lists
from collections_app.documents import views as documents
from collections_app.evidence import views as evidence
from collections_app.queries import views as queries
from collections_app.rules import views as rules
from collections_app.runs import views as runs
from harvester.api import api
from harvester.workflows.pages import admin, engines, logins, members, previews, projects, start
from projects.accounts import views as accounts
from scheduling.alerts import views as alerts
from scheduling.batches import bulk_actions
from scheduling.batches import views as batches
from scheduling.destinations import views as destinations
from scheduling.monitoring import metrics
from scheduling.monitoring import views as monitoring
from scheduling.triggers import views as triggers

_QUERY, _BATCH, _TRIGGER = "query/<uuid:query_id>/", "batch/<uuid:batch_id>/", "triggers/<uuid:trigger_id>/"
_RUN, _DOCUMENT = "runs/<uuid:run_id>/", "documents/<uuid:document_id>/"
_PROJECT, _COLLECTION, _USER = (
    "projects/<uuid:project_id>/",
    "collections/<uuid:collection_id>/",
    "users/<int:user_id>/",
)

urlpatterns = [
    path("", start.home, name="home"),
    path("healthz", start.healthz, name="healthz"),
    path("setup/<secret>/", start.setup, name="setup"),
    path("sign-in/", accounts.SignIn.as_view(), name="sign-in"),
    path("sign-out/", LogoutView.as_view(), name="sign-out"),
    path("password/<uidb64>/<token>/", accounts.SetPassword.as_view(), name="set-password"),
    path("account/", accounts.account, name="account"),
    path("account/tokens/<uuid:token_id>/revoke/", accounts.revoke_token, name="token-revoke"),
    path("query/", queries.query_tab, name="query-new"),
    path("query/preview/", previews.start, name="query-preview"),
    path(f"{_QUERY}preview/", previews.start, name="query-preview"),
    path("previews/<uuid:run_id>/", previews.progress, name="preview"),
    path("logins/", logins.logins, name="login-list"),
    path("logins/<uuid:login_id>/", logins.logins, name="login"),
    path("logins/<uuid:login_id>/delete/", logins.delete, name="login-delete"),
    path("search-engines/", engines.engines, name="engine-list"),
    path("search-engines/<uuid:engine_id>/remove/", engines.remove, name="engine-remove"),
    path(f"{_PROJECT}rules/", rules.rule_set_list, name="rule-set-list"),
    path(f"{_PROJECT}rules/new/", rules.editor, name="rule-set-new"),
    path(f"{_PROJECT}rules/try/", rules.try_out, name="rule-set-try"),
    path(f"{_PROJECT}rules/export/", rules.export, name="rule-set-export"),
    path("rule-sets/<uuid:rule_set_id>/", rules.editor, name="rule-set"),
    path("rule-sets/<uuid:rule_set_id>/delete/", rules.delete, name="rule-set-delete"),
    path(f"{_DOCUMENT}rules/", rules.editor_for_document, name="document-rules"),
    path(f"{_DOCUMENT}gold/", rules.mark, name="document-gold"),
    path(f"{_COLLECTION}export/", evidence.export, name="collection-export"),
    path(f"{_PROJECT}search/export/", evidence.export, name="search-export"),
    path(f"{_COLLECTION}evidence/", evidence.evidence, name="evidence"),
    path(f"{_COLLECTION}hold/", evidence.hold, name="collection-hold"),
    path(f"{_DOCUMENT}delete-page/", evidence.delete_page, name="page-delete"),
    path(f"{_COLLECTION}gold/", rules.gold_standard, name="gold"),
    path(f"{_BATCH}queries/<int:number>/", batches.edit_query, name="batch-query"),
    path(_QUERY, queries.query_tab, name="query"),
    path(f"{_QUERY}delete/", queries.delete, name="query-delete"),
    path(f"{_QUERY}run/", runs.run_once, name="query-run"),
    path(f"{_QUERY}copy/", batches.copy_into_batch, name="query-copy"),
    path("batch/", batches.batch_list, name="batch-list"),
    path("batch/reschedule-all/", batches.reschedule_all, name="batch-reschedule-all"),
    path("batch/act/", bulk_actions.act, name="batch-act"),
    path(f"{_BATCH}duplicate/", batches.duplicate, name="batch-duplicate"),
    path("batch/preview/", triggers.preview, name="schedule-preview"),
    path(_BATCH, batches.batch_page, name="batch"),
    path(f"{_BATCH}edit/", batches.edit, name="batch-edit"),
    path(f"{_BATCH}suspend/", batches.suspend, name="batch-suspend"),
    path(f"{_BATCH}reschedule/", batches.reschedule, name="batch-reschedule"),
    path(f"{_BATCH}run/", batches.run_now, name="batch-run"),
    path(f"{_BATCH}watch/", batches.watch, name="batch-watch"),
    path(f"{_BATCH}delete/", batches.delete, name="batch-delete"),
    path(f"{_BATCH}reassign/", admin.reassign, name="batch-reassign"),
    path(f"{_BATCH}triggers/new/", triggers.add, name="trigger-add"),
    path(_TRIGGER, triggers.trigger_page, name="trigger"),
    path(f"{_TRIGGER}edit/", triggers.edit, name="trigger-edit"),
    path(f"{_TRIGGER}enable/", triggers.set_enabled, {"enabled": True}, name="trigger-enable"),
    path(f"{_TRIGGER}disable/", triggers.set_enabled, {"enabled": False}, name="trigger-disable"),
    path(f"{_TRIGGER}delete/", triggers.delete, name="trigger-delete"),
    path("runs/", runs.run_list, name="run-list"),
    path(_RUN, runs.run_page, name="run"),
    *(path(f"{_RUN}{action}/", runs.control_run, {"action": action}, name=f"run-{action}") for action in runs.CONTROLS),
    path("collections/", collections.collection_list, name="collection-list"),
    path(_COLLECTION, collections.collection_page, name="collection"),
    path(f"{_COLLECTION}settings/", members.collection_settings, name="collection-settings"),
    path(f"{_COLLECTION}delete/", members.delete_collection, name="collection-delete"),
    path(_DOCUMENT, documents.document_page, name="document"),
    path(f"{_DOCUMENT}diff/", documents.diff_page, name="document-diff"),
    path(f"{_DOCUMENT}history/", documents.history, name="document-history"),
    path(f"{_DOCUMENT}ignore/", documents.ignore, name="document-ignore"),
    path("ignore-rules/<uuid:rule_id>/undo/", documents.stop_ignoring, name="ignore-undo"),
    path("changes/", lists.changes_by_project, name="change-list"),
    path("changes/<uuid:project_id>/", lists.changes, name="changes"),
    path("health/", monitoring.health, name="health"),
    path("metrics", metrics.metrics, name="metrics"),
    path(f"{_BATCH}schedule/", monitoring.schedule_step, name="batch-schedule"),
    path(f"{_BATCH}schedule/adopt/", monitoring.adopt, name="schedule-adopt"),
    path(f"{_BATCH}schedule/probe/", monitoring.probe, name="schedule-probe"),
    path(f"{_BATCH}destinations/", destinations.destinations_step, name="batch-destinations"),
    path("destinations/<uuid:destination_id>/edit/", destinations.edit, name="destination-edit"),
    path("destinations/<uuid:destination_id>/retry/", destinations.retry, name="destination-retry"),
    path("destinations/<uuid:destination_id>/remove/", destinations.remove, name="destination-remove"),
    path("notifications/", alerts.notifications, name="notifications"),
    path("channels/<uuid:channel_id>/", alerts.change_channel, name="channel"),
    path(f"{_PROJECT}saved-searches/", alerts.save_search, name="search-save"),
    path("saved-searches/<uuid:search_id>/remove/", alerts.remove_search, name="search-remove"),
    path(f"{_PROJECT}search/", lists.search, name="project-search"),
    path(f"{_DOCUMENT}source", documents.source, name="document-source"),
    path(f"{_DOCUMENT}screenshot", documents.screenshot, name="document-screenshot"),
    path(f"{_DOCUMENT}images/<slug:sha256>", documents.image, name="document-image"),
    path("alerts/", alerts.alert_list, name="alerts"),
    path("alerts/bell/", alerts.bell_part, name="bell"),
    path("alerts/read/", alerts.mark_read, name="alerts-read"),
    path("projects/", projects.project_list, name="project-list"),
    path("projects/import/", projects.import_, name="project-import"),
    path(_PROJECT, projects.project_page, name="project"),
    path(f"{_PROJECT}rename/", projects.rename, name="project-rename"),
    path(f"{_PROJECT}copy/", projects.copy, name="project-copy"),
    path(f"{_PROJECT}export/", projects.export, name="project-export"),
    path(f"{_PROJECT}delete/", projects.delete, name="project-delete"),
    path(f"{_PROJECT}audit/", projects.audit_log, name="project-audit"),
    path(f"{_PROJECT}members/", members.members, name="members"),
    *(
        path(f"{_PROJECT}members/<int:user_id>/{step}/", members.lower_role, {"role": role}, name=f"member-{step}")
        for step, role in (("remove", ""), ("viewer", "viewer"), ("analyst", "analyst"))
    ),
    path("audit/", projects.audit_log, name="audit"),
    path("owners/", admin.owner_list, name="owner-list"),
    path("users/", admin.user_list, name="user-list"),
    path(f"{_USER}invite/", admin.invite, name="user-invite"),
    path(f"{_USER}status/", admin.change_status, name="user-status"),
    *(
        path(f"{_USER}{step}/", admin.leaving, {"step": step}, name=f"user-{step}")
        for step in ("hand-over", "deactivate", "delete")
    ),
    path("", api.urls),
]
