from django.urls import path

from harvester.web.alerts import views

urlpatterns = [
    path("notifications/", views.notifications, name="notifications"),
    path("channels/<uuid:channel_id>/", views.change_channel, name="channel"),
    path("confirm/<str:token>/", views.confirm_channel, name="channel-confirm"),
    path("projects/<uuid:project_id>/saved-searches/", views.save_search, name="search-save"),
    path("saved-searches/<uuid:search_id>/remove/", views.remove_search, name="search-remove"),
    path("alerts/", views.alert_list, name="alerts"),
    path("alerts/bell/", views.bell_part, name="bell"),
    path("alerts/read/", views.mark_read, name="alerts-read"),
]
