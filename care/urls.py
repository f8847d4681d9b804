"""The routes of the worklist, patient, refresh and results pages."""

from django.urls import path

from care.views import (
    card,
    cover,
    effect,
    exports,
    patient,
    questions,
    refresh,
    results,
    work,
    worklist,
)

app_name = "care"
urlpatterns = [
    path("worklist/", worklist.worklist, name="worklist"),
    path("worklist/several/", worklist.act_on_several, name="act_on_several"),
    path("worklist/export/", exports.export, name="export"),
    path("worklist/exports/<int:pk>/", exports.export_file, name="export_file"),
    path("worklist/<uuid:key>/", patient.patient, name="patient"),
    path("worklist/<uuid:key>/rules/", patient.other_rules, name="other_rules"),
    path("worklist/<uuid:key>/records/", patient.records, name="records"),
    path("worklist/<uuid:key>/decisions/<int:pk>/", patient.decision, name="decision"),
    path("worklist/<uuid:key>/act/", work.act, name="act"),
    path("worklist/<uuid:key>/contacts/", work.contacts, name="contacts"),
    path("worklist/<uuid:key>/advise/", work.advise, name="advise"),
    path("worklist/<uuid:key>/refer/", work.refer, name="refer"),
    path("worklist/<uuid:key>/feedback/", work.feedback, name="feedback"),
    path("results/card/", card.card, name="card"),
    path("results/card/<int:number>/", card.card, name="card"),
    path("results/card/<int:number>/file", card.card_file, name="card_file"),
    path("results/card/<int:number>/text/", card.card_text, name="card_text"),
    path("questions/", questions.questions, name="questions"),
    path("cover/", cover.cover, name="cover"),
    path("cover/end/", cover.end_cover, name="end_cover"),
    path("refresh/", refresh.refresh, name="refresh"),
    path("refresh/<int:pk>/accept/", refresh.accept, name="accept"),
    path("refresh/<int:pk>/undo/", refresh.undo, name="undo"),
    path("results/", results.results, name="results"),
    path("results/effect/", effect.effect, name="effect"),
    path("results/effect/plan/", effect.plan_draw, name="plan_draw"),
    path("results/effect/stop/", effect.stop_draw, name="stop_draw"),
    path("results/monitoring/", results.monitoring, name="monitoring"),
]
