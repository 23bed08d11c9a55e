from django.urls import path

from harvester.web.runs import views

urlpatterns = [
    path("runs/", views.run_list, name="run-list"),
    path("runs/<uuid:run_id>/", views.run_page, name="run"),
    path("runs/<uuid:run_id>/pause/", views.control_run, {"action": "pause"}, name="run-pause"),
    path("runs/<uuid:run_id>/resume/", views.control_run, {"action": "resume"}, name="run-resume"),
    path("runs/<uuid:run_id>/stop/", views.control_run, {"action": "stop"}, name="run-stop"),
]
