"""The routes of analyses and site bundles."""

from django.urls import URLPattern, path

from scoring.views import analyses, bundles


def routes(knowledge_of: analyses.KnowledgeOf) -> list[URLPattern]:
    """List the routes. `knowledge_of` gives the knowledge that a new analysis starts with."""
    starting = {"knowledge_of": knowledge_of}
    return [
        path("analyses/", analyses.analyses, name="analyses"),
        path("analyses/new/", analyses.start, starting, name="start"),
        path("analyses/<int:pk>/", analyses.analysis, name="analysis"),
        path("analyses/<int:pk>/re-mine/", analyses.remine, starting, name="remine"),
        path("analyses/<int:pk>/card/", analyses.analysis, {"as_card": True}, name="card"),
        path(
            "analyses/<int:pk>/second-model/", analyses.second_model, starting, name="second_model"
        ),
        path("analyses/<int:pk>/keep/", analyses.keep, starting, name="keep"),
        path("analyses/<int:pk>/protected/", analyses.protected, starting, name="protected"),
        path("analyses/<int:pk>/bundle/", bundles.order, name="order"),
        path("analyses/<int:pk>/delete/", analyses.delete, name="delete"),
        path("analyses/<int:pk>/files/<str:name>", analyses.download, name="download"),
        path("sites/", bundles.sites, name="sites"),
        path("sites/sources/<int:pk>/", bundles.source, name="source"),
        path("sites/sources/<int:pk>/delete/", bundles.remove_source, name="delete_source"),
        path("sites/bundles/<int:pk>/", bundles.own_bundle, name="own_bundle"),
        path("sites/bundles/<int:pk>/file", bundles.download, name="download_bundle"),
        path("sites/bundles/<int:pk>/delete/", bundles.remove_own_bundle, name="delete_own_bundle"),
    ]
