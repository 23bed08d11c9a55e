from django.urls import path

from harvester.web.collections import views

urlpatterns = [
    path("collections/", views.collection_list, name="collection-list"),
    path("collections/<uuid:collection_id>/", views.collection_page, name="collection"),
    path("collections/<uuid:collection_id>/settings/", views.collection_settings, name="collection-settings"),
    path("collections/<uuid:collection_id>/delete/", views.delete_collection, name="collection-delete"),
    path("collections/<uuid:collection_id>/reading/", views.reading_in_collection, name="collection-reading"),
    path("projects/<uuid:project_id>/reading/", views.reading_in_project, name="project-reading"),
]
