from django.urls import path

from scoring import views

app_name = "scoring"
urlpatterns = [
    path("analyses/", views.analyses, name="analyses"),
    path("analyses/new/", views.start, name="start"),
    path("analyses/<int:pk>/", views.analysis, name="analysis"),
    path("analyses/<int:pk>/re-mine/", views.remine, name="remine"),
    path("analyses/<int:pk>/delete/", views.delete, name="delete"),
    path("analyses/<int:pk>/files/<str:name>", views.download, name="download"),
]
