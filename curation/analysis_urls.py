"""Mounts the analysis pages, and gives them the draft's knowledge to start analyses with."""

from curation.models import draft_knowledge
from scoring.urls import routes

app_name = "scoring"
urlpatterns = routes(knowledge_of=draft_knowledge)
