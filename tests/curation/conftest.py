import pytest

from asthma_portal.programs.models import Role
from scoring.actions.analyses import start_analysis
from scoring.settings.analysis import ModelSettings, Settings
from tests.curation.desk import Desk


@pytest.fixture
def desk(analysis, clinician, client_for):
    return Desk(client_for(clinician), analysis.program)


@pytest.fixture
def race_let_in(cohort, analysis, admin, run_jobs):
    """A later analysis, which a blank draft follows, whose model learns from a protected column."""
    model = ModelSettings(let_in=("race",), let_in_reason="To measure a gap in care.")
    start_analysis(cohort=cohort, by=admin, settings=Settings(model=model))
    run_jobs()


@pytest.fixture
def colleague(member):
    return member("colleague", Role.CLINICIAN)


@pytest.fixture
def other_desk(analysis, colleague, client_for):
    return Desk(client_for(colleague), analysis.program)
