"""The workbench's routes."""

from django.urls import URLPattern, URLResolver, include, path

from curation.views import (
    faithfulness,
    feedback,
    files,
    library,
    overview,
    releases,
    review,
    rules,
    wording,
)

app_name = "curation"
# Links name the analysis. An address that does not means the draft's.
numbered = [
    path("features/<int:number>/", review.feature_page, name="feature"),
    path("features/<int:number>/wording/", wording.wording, name="wording"),
    path("ranges/<int:number>/", wording.item_page, name="item"),
    path("rules/<int:number>/", rules.rule, name="rule"),
]
pages: list[URLPattern | URLResolver] = [
    path("", overview.workbench, name="workbench"),
    path("faithfulness/", faithfulness.figures, name="faithfulness"),
    path("move/", overview.move, name="move"),
    path("history/", overview.history, name="history"),
    path("history/<int:version>/", overview.edit, name="edit"),
    path("history/undo/", overview.undo, name="undo"),
    *numbered,
    path("analyses/<int:analysis>/", include(numbered)),
    path("interventions/", library.library, name="library"),
    path("interventions/edit/", library.intervention, name="intervention"),
    path("rules/", rules.rules, name="rules"),
    path("rules/blocked/", rules.blocks, name="blocks"),
    path("feedback/", feedback.feedback, name="feedback"),
    path("publish/", releases.publish, name="publish"),
    path("publish/patients/", releases.patients, name="patients"),
    path("releases/", releases.releases, name="releases"),
    path("releases/<int:number>/", releases.release, name="release"),
    path("releases/<int:number>/patients/", releases.patients, name="release_patients"),
    path("releases/<int:number>/reset/", releases.reset, name="reset"),
    path("releases/<int:number>/export/", files.export, name="release_export"),
    path("releases/<int:number>/rules.csv", files.release_rules, name="release_rules"),
    path("file/", files.file, name="file"),
    path("file/export/", files.export, name="export"),
]
urlpatterns = [path("workbench/", include(pages))]
