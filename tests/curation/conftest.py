import pytest

from asthma_portal.programs.models import Role
from tests.curation.desk import Desk


@pytest.fixture
def desk(analysis, clinician, client_for):
    return Desk(client_for(clinician), analysis.program)


@pytest.fixture
def colleague(member):
    return member("colleague", Role.CLINICIAN)


@pytest.fixture
def other_desk(analysis, colleague, client_for):
    return Desk(client_for(colleague), analysis.program)
