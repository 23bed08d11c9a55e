from django.urls import path

from harvester.web.destinations import views

urlpatterns = [
    path("batch/<uuid:batch_id>/destinations/", views.destinations_step, name="batch-destinations"),
    path("destinations/<uuid:destination_id>/edit/", views.edit, name="destination-edit"),
    path("destinations/<uuid:destination_id>/retry/", views.retry, name="destination-retry"),
    path("destinations/<uuid:destination_id>/remove/", views.remove, name="destination-remove"),
]
