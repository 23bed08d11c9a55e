from django.urls import path

from harvester.web.changes import views

urlpatterns = [
    path("changes/", views.changes_by_project, name="change-list"),
    path("changes/<uuid:project_id>/", views.changes, name="changes"),
]
