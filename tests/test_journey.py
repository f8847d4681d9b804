from playwright.sync_api import expect

from tests import journey
from tests.fixtures.programs import PASSWORD


def test_from_a_table_to_an_enrolled_patient(
    browser, live_server, transactional_db, open_page, admin, clinician, manager, run_jobs
):
    home = f"{live_server.url}/asthma/"
    page = journey.walk(lambda: open_page(home), home, PASSWORD, work=run_jobs)
    page.get_by_role("link", name="Back to the list").click()
    expect(page.locator("#places")).to_have_text("1 of 500 places taken")
