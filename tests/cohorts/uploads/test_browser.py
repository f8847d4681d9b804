import re

from playwright.sync_api import expect

from cohorts.models import Cohort
from tests.examples import example_frame


def export():
    frame = example_frame(400).astype({"age": str})
    frame.loc[57, "age"] = "refused"
    status = frame.pop("hospital_visit").map({0: "Stayed well", 1: "Admitted"})
    labs = {f"lab_{number}": frame["bmi"] for number in range(3)}
    data = frame.assign(**labs, status=status).to_csv(index=False, sep=";", decimal=",")
    return {"name": "synthetic-export.csv", "mimeType": "text/csv", "buffer": data.encode()}


def test_an_admin_imports_a_table_with_a_problem(page_for, admin, run_jobs, check_axe, screenshot):
    page = page_for(admin)
    page.goto("/asthma/cohorts/")
    check_axe(page)
    page.get_by_role("link", name="Upload a table").click()
    check_axe(page)
    page.get_by_label("Table", exact=True).set_input_files(export())
    page.get_by_role("button", name="Upload and preview").click()
    expect(page.get_by_text("Waiting for a worker")).to_be_visible()
    check_axe(page)
    run_jobs()

    expect(page.get_by_role("row", name='age 59 "refused" is not an age')).to_be_visible()
    page.get_by_label("Outcome", exact=True).select_option(label="status")
    page.get_by_label("Admitted").check()
    check_axe(page)
    page.set_viewport_size({"width": 1280, "height": 1150})
    screenshot(page, "upload-preview")
    page.get_by_role("textbox", name="Also missing age").fill("refused")
    page.get_by_role("combobox", name="Use race").select_option("ignore")
    expect(page.get_by_role("checkbox", name="Subgroup race")).to_be_hidden()
    page.get_by_role("combobox", name="Use race").select_option("")
    page.get_by_label("Find columns").fill("LAB")
    page.get_by_role("button", name="Ignored").click()
    expect(page.get_by_text("9 features, 2 details, 3 ignored")).to_be_visible()
    page.get_by_role("button", name="Import 400 rows").click()
    expect(page.get_by_text("Waiting for a worker")).to_be_visible()
    run_jobs()

    expect(page).to_have_url(re.compile(r"/cohorts/\d+/$"))
    check_axe(page)
    columns = Cohort.objects.get().layout.columns
    assert (columns.positive, columns.ignore) == (("Admitted",), ("lab_0", "lab_1", "lab_2"))
    assert (columns.protected, columns.missing) == (("race",), {"age": ("refused",)})
    page.get_by_role("link", name="Cohorts").click()
    check_axe(page)
