from django.urls import path

from harvester.web.search import views

urlpatterns = [
    path("projects/<uuid:project_id>/search/", views.search, name="project-search"),
]
