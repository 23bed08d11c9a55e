from django.urls import path

from harvester.web.logins import views

urlpatterns = [
    path("logins/", views.logins, name="login-list"),
    path("logins/<uuid:login_id>/", views.logins, name="login"),
    path("logins/<uuid:login_id>/delete/", views.delete, name="login-delete"),
]
