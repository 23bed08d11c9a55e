from django.urls import path

from harvester.web.triggers import views

urlpatterns = [
    path("batch/preview/", views.preview, name="schedule-preview"),
    path("batch/<uuid:batch_id>/triggers/new/", views.add, name="trigger-add"),
    path("triggers/<uuid:trigger_id>/", views.trigger_page, name="trigger"),
    path("triggers/<uuid:trigger_id>/edit/", views.edit, name="trigger-edit"),
    path("triggers/<uuid:trigger_id>/enable/", views.set_enabled, {"enabled": True}, name="trigger-enable"),
    path("triggers/<uuid:trigger_id>/disable/", views.set_enabled, {"enabled": False}, name="trigger-disable"),
    path("triggers/<uuid:trigger_id>/delete/", views.delete, name="trigger-delete"),
]
