from django.urls import path

from harvester.web.queries import preview_views, views

urlpatterns = [
    path("query/", views.query_tab, name="query-new"),
    path("query/preview/", preview_views.start, name="query-preview"),
    path("query/<uuid:query_id>/preview/", preview_views.start, name="query-preview"),
    path("previews/<uuid:run_id>/", preview_views.progress, name="preview"),
    path("query/<uuid:query_id>/", views.query_tab, name="query"),
    path("query/<uuid:query_id>/delete/", views.delete, name="query-delete"),
    path("query/<uuid:query_id>/run/", views.run_once, name="query-run"),
]
