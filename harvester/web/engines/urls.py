from django.urls import path

from harvester.web.engines import views

urlpatterns = [
    path("search-engines/", views.engines, name="engine-list"),
    path("search-engines/<uuid:engine_id>/remove/", views.remove, name="engine-remove"),
]
