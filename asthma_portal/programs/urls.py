from django.urls import path

from asthma_portal.programs import views

app_name = "programs"
urlpatterns = [
    path("", views.program_home, name="home"),
]
