from django.urls import path

from harvester.web.start import views

urlpatterns = [
    path("", views.home, name="home"),
    path("healthz", views.healthz, name="healthz"),
    path("setup/<secret>/", views.setup, name="setup"),
]
