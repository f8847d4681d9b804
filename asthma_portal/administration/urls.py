"""The addresses of a program's home, settings and members."""

from django.urls import path

from asthma_portal.administration import views

app_name = "programs"
urlpatterns = [
    path("", views.program_home, name="home"),
    path("settings/", views.settings, name="settings"),
    path("members/", views.members, name="members"),
    path("members/<int:pk>/", views.member, name="member"),
    path("members/<int:pk>/reset/", views.reset_sign_in, name="reset_sign_in"),
]
