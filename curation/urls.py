"""The workbench's routes."""

from django.urls import URLPattern, URLResolver, include, path

from curation.live_patients import PatientsOf
from curation.views import (
    checks,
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
    path("history/", overview.history, name="history"),
    path("history/<int:version>/", overview.edit, name="edit"),
    *numbered,
    path("analyses/<int:analysis>/", include(numbered)),
    path("interventions/", library.library, name="library"),
    path("interventions/edit/", library.intervention, name="intervention"),
    path("checks/", checks.checks, name="checks"),
    path("checks/edit/", checks.check, name="check"),
    path("rules/", rules.rules, name="rules"),
    path("rules/blocked/", rules.blocks, name="blocks"),
    path("feedback/", feedback.feedback, name="feedback"),
    path("publish/", releases.publish, name="publish"),
    path("publish/patients/", releases.patients, name="patients"),
    path("publish/models/", releases.models, name="models"),
    path("releases/", releases.releases, name="releases"),
    path("releases/<int:number>/", releases.release, name="release"),
    path("releases/<int:number>/patients/", releases.patients, name="release_patients"),
    path("releases/<int:number>/models/", releases.models, name="models"),
    path("releases/<int:number>/reset/", releases.reset, name="reset"),
    path("releases/<int:number>/rules.csv", files.release_rules, name="release_rules"),
]
without_patients = [
    path("move/", overview.move, name="move"),
    path("history/undo/", overview.undo, name="undo"),
    path("releases/<int:number>/export/", files.export, name="release_export"),
    path("file/", files.file, name="file"),
    path("file/export/", files.export, name="export"),
]


def routes(patients_of: PatientsOf) -> list[URLResolver]:
    """List the routes. `patients_of` gives the patients whom the pages count."""
    return [
        path("workbench/", include(pages), {"patients_of": patients_of}),
        path("workbench/", include(without_patients)),
    ]
