from django.urls import path

from scoring.report import render_card_fragment
from scoring.views import analyses as views
from scoring.views import bundles as sites

app_name = "scoring"
urlpatterns = [
    path("analyses/", views.analyses, name="analyses"),
    path("analyses/new/", views.start, name="start"),
    path("analyses/<int:pk>/", views.analysis, name="analysis"),
    path("analyses/<int:pk>/re-mine/", views.remine, name="remine"),
    path("analyses/<int:pk>/card/", views.analysis, {"shown": render_card_fragment}, name="card"),
    path("analyses/<int:pk>/second-model/", views.second_model, name="second_model"),
    path("analyses/<int:pk>/keep/", views.keep, name="keep"),
    path("analyses/<int:pk>/bundle/", sites.order, name="order"),
    path("analyses/<int:pk>/delete/", views.delete, name="delete"),
    path("analyses/<int:pk>/files/<str:name>", views.download, name="download"),
    path("sites/", sites.sites, name="sites"),
    path("sites/sources/<int:pk>/", sites.source, name="source"),
    path("sites/sources/<int:pk>/delete/", sites.delete_source, name="delete_source"),
    path("sites/bundles/<int:pk>/", sites.own_bundle, name="own_bundle"),
    path("sites/bundles/<int:pk>/file", sites.download, name="download_bundle"),
    path("sites/bundles/<int:pk>/delete/", sites.delete_own_bundle, name="delete_own_bundle"),
]
