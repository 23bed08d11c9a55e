from django.urls import path

from harvester.web.changes import actions, atom, report_views, views

urlpatterns = [
    path("changes/", views.inbox_page, name="change-list"),
    path("changes/<uuid:project_id>/", views.project_inbox, name="changes"),
    path("changes/act/", actions.act, name="change-act"),
    path("changes/review-all/", actions.review_all, name="change-review-all"),
    path("changes/one/<uuid:change_id>/", views.change_page, name="change"),
    path("changes/one/<uuid:change_id>/comment/", actions.comment, name="change-comment"),
    path("changes/one/<uuid:change_id>/ignore/", actions.ignore, name="change-ignore"),
    path("comments/<uuid:comment_id>/delete/", actions.delete_comment, name="comment-delete"),
    path("documents/<uuid:document_id>/review/", views.review_of_document, name="document-review"),
    path("batch/<uuid:batch_id>/pages/", views.batch_pages, name="batch-pages"),
    path("changes/report/", report_views.report_page, name="report"),
    path("changes/report/schedules/", report_views.schedule_report, name="report-schedule"),
    path("changes/report/schedules/<uuid:schedule_id>/stop/", report_views.stop_report, name="report-stop"),
    path("changes/feeds/", report_views.create_feed, name="feed-create"),
    path("changes/feeds/<uuid:feed_id>/delete/", report_views.delete_feed, name="feed-delete"),
    path("feeds/<slug:secret>.atom", atom.atom, name="atom"),
]
