"""The main journey, in steps that touch only the browser, so that any installation can run it.

`home` is a program's address, such as http://127.0.0.1:8000/asthma/. Where no worker is running,
`work` runs the waiting jobs. The program needs the users admin, clinician and manager.
"""

import re

from playwright.sync_api import expect

from tests.examples import example_frame

PATIENCE = {"timeout": 300_000}


def by_workers():
    """Real workers need no prompting."""


def walk(new_page, home, password, work=by_workers):
    """From a table to an enrolled patient. `new_page()` gives a signed-out page."""
    admin, clinician, manager = (
        sign_in(new_page(), home, name, password) for name in ("admin", "clinician", "manager")
    )
    data = example_frame(2_000).to_csv(index=False).encode()
    table = {"name": "synthetic.csv", "mimeType": "text/csv", "buffer": data}
    import_table(admin, home, table, outcome="hospital_visit", poor="1", work=work)
    analyze(admin, work)
    review_and_publish(clinician, home, work)
    enroll_the_first_patient(manager, home)
    question_a_reason(manager, clinician, home)
    return manager


def sign_in(page, home, username, password):
    page.goto(home)
    page.get_by_label("Username").fill(username)
    page.get_by_label("Password").fill(password)
    press(page, "Sign in")
    page.wait_for_url(f"{home}**")
    return page


def import_table(page, home, table, outcome, poor, work=by_workers, **keys):
    """Ends on the cohort's page. `keys` overrule what the preview proposes: id="patient_nbr"."""
    page.goto(f"{home}cohorts/")
    page.get_by_role("link", name="Upload a table").click()
    page.get_by_label("Table", exact=True).set_input_files(table)
    with page.expect_navigation(**PATIENCE):
        press(page, "Upload and preview")
    work()
    expect(page.get_by_label("Outcome", exact=True)).to_be_visible(**PATIENCE)
    for name, column in keys.items():
        page.locator(f"#key-{name}").select_option(label=column)
    with page.expect_response(lambda response: "hx-request" in response.request.headers):
        page.get_by_label("Outcome", exact=True).select_option(label=outcome)
    expect(page.locator(".htmx-request, .htmx-settling")).to_have_count(0)
    page.locator("#outcome-values").get_by_label(re.compile(rf"^\s*{re.escape(poor)}\s")).check()
    with page.expect_navigation():
        page.get_by_role("button", name=re.compile(r"^Import .* rows")).click()
    work()
    expect(page).to_have_url(re.compile(r"/cohorts/\d+/$"), **PATIENCE)


def analyze(page, work=by_workers):
    page.get_by_role("link", name="Start an analysis").click()
    with page.expect_navigation():
        press(page, "Start the analysis")
    work()
    expect(page.get_by_role("link", name="Re-mine")).to_be_visible(**PATIENCE)


def review_and_publish(page, home, work=by_workers):
    """Accepts each feature's suggestions, and attaches an intervention where one is offered."""
    page.goto(f"{home}workbench/")
    page.get_by_role("link", name="Start the review").click()
    page.wait_for_url("**/features/**")
    while "/features/" in page.url:
        if page.locator("[data-key='1']").count():
            _by_key(page, "1")
        here = page.url
        _by_key(page, "Enter")
        page.wait_for_url(lambda url, here=here: url != here)
    page.goto(f"{home}workbench/publish/")
    page.get_by_label("Note").fill("The first review.")
    with page.expect_navigation():
        press(page, "Sign and publish")
    work()


def enroll_the_first_patient(page, home):
    page.goto(f"{home}worklist/")
    first = page.locator("tbody .name a").first
    expect(first).to_be_visible(**PATIENCE)
    expect(page.locator("#worklist-head")).to_contain_text("Release 1")
    first.click()
    expect(page.get_by_text(re.compile(r"against about 1 in \d+ overall"))).to_be_visible()
    expect(page.locator(".reason").first).to_contain_text("among patients who fit")
    press(page, "Start contacting")
    expect(page.locator("#status")).to_contain_text("Contacting")
    page.locator("#choose [type=checkbox]").first.check()
    press(page, "Enroll")
    press(page, "Save")
    expect(page.locator("#status")).to_contain_text("Enrolled")
    expect(page.locator(".planned")).to_have_count(1)


def question_a_reason(patient_page, clinician, home):
    reason = patient_page.locator(".reason").first
    reason.get_by_role("button", name="Not helpful").click()
    expect(reason).to_contain_text("Sent to the clinicians")
    clinician.goto(f"{home}workbench/feedback/")
    expect(clinician.get_by_text("Not helpful: 1")).to_be_visible()


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def _by_key(page, key):
    page.wait_for_load_state()
    with page.expect_response(lambda response: response.request.method == "POST"):
        page.keyboard.press(key)
    expect(page.locator(".htmx-request, .htmx-swapping, .htmx-settling")).to_have_count(0)
