from dataclasses import replace

import msgspec
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from playwright.sync_api import expect

from asthma_portal.audit.models import AuditEvent
from asthma_portal.files.models import StoredFile
from asthma_portal.programs.models import Program, Role
from benchmarks.inputs.known_causes import site_table
from cohorts.actions import store_cohort
from scoring.actions.bundles import add_source, order_bundle
from scoring.models import Analysis, OwnBundle, SourceBundle
from scoring.sharing.bundle import BUNDLE
from scoring.sharing.export import BundleOrder, make_bundle
from tests.examples import example_table
from tests.scoring.views.test_analyses import DEFAULTS, url


@pytest.fixture
def client(client_for, admin):
    return client_for(admin)


@pytest.fixture
def source(bundle, program, admin):
    return add_source(bundle=bundle, program=program, by=admin)


def upload(client, data):
    return client.post(url("sites"), {"file": SimpleUploadedFile("bundle.json", data)}, follow=True)


def test_a_bad_file_is_named_and_a_bundle_is_added_once(client, bundle):
    assert "not a readable site bundle" in upload(client, b"id,age").text
    for data in (BUNDLE.to_json(bundle), BUNDLE.to_json(bundle) + b"\r\n"):
        assert "Bundle from North" in upload(client, data).text
    assert SourceBundle.objects.count() == StoredFile.objects.count() == 1


def test_a_source_stays_while_an_analysis_names_it(client, cohort, source):
    client.post(url("start"), DEFAULTS | {"cohort": cohort.pk, "sources": [source.pk]})
    assert "rests on it" in client.post(url("delete_source", source.pk), follow=True).text

    Analysis.objects.all().delete()

    assert "was deleted" in client.post(url("delete_source", source.pk), follow=True).text
    assert not StoredFile.objects.filter(pk=source.file_id).exists()


def test_an_own_bundle_without_a_fingerprint_is_known_by_its_cohort(client, cohort, bundle, admin):
    program, old = cohort.program, replace(bundle, fingerprint=msgspec.UNSET)
    own = order_bundle(cohort=cohort, order=BundleOrder(site=old.site), by=admin)
    again, other = (
        store_cohort(table=site_table(4_000, seed), name="Site", program=program, by=admin)
        for seed in (101, 5)
    )
    own.cohort = store_cohort(table=again.table(), name="First", program=program, by=admin)
    own.file = StoredFile.objects.store(program, "bundle.json", BUNDLE.to_json(old))
    own.save()
    given = DEFAULTS | {"sources": [add_source(bundle=old, program=program, by=admin).pk]}

    assert "same patients" in client.post(url("start"), given | {"cohort": again.pk}).text
    client.post(url("start"), given | {"cohort": other.pk})
    assert Analysis.objects.get().cohort == other


def test_another_program_reaches_no_bundle(cohort, source, admin, member, client_for):
    own = order_bundle(cohort=cohort, order=BundleOrder(site="Here"), by=admin)
    other = Program.objects.create(name="Other", slug="other")
    client = client_for(member("stranger", Role.ADMIN, program=other))
    routes = dict.fromkeys(["source", "delete_source"], source)
    routes |= dict.fromkeys(["own_bundle", "download_bundle", "delete_own_bundle"], own)
    for name, bundle in routes.items():
        assert client.post(url(name, bundle.pk, program="other")).status_code == 404
    assert "North" not in client.get(url("start", program="other")).text


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ("", "needs a target subgroup"),
        ("Black", "not a subgroup"),
        ("rase=Black", "Did you mean"),
        ("race=Blak", "commonest values are"),
        ("name=zzz", "No row has"),
        ("name=Synthetic Patient 00007", "too few"),
    ],
)
def test_a_bad_target_is_named_and_starts_nothing(client, analysis, typed, message):
    assert message in client.post(url("second_model", analysis.pk), {"typed": typed}).text
    assert Analysis.objects.count() == 1


def test_an_admin_makes_a_bundle_and_uses_one_with_a_second_model(
    page_for, admin, analysis, run_jobs, check_axe, screenshot, tmp_path, one_ratio
):
    def finish(heading):
        expect(page.get_by_text("Waiting for a worker")).to_be_visible()
        run_jobs()
        expect(page.get_by_role("heading", name=heading, exact=True)).to_be_visible()
        check_axe(page)

    page = page_for(admin)
    page.goto(url("sites"))
    page.get_by_role("link", name="Make a bundle").click()
    page.get_by_text("Drop features that other sites lack").click()
    page.get_by_label("Missed appointments").check()
    check_axe(page)
    page.get_by_label("This site's name").fill("Example Health")
    page.get_by_role("button", name="Make the bundle").click()
    finish("What the bundle holds")
    screenshot(page, "bundle")
    with page.expect_download() as download:
        page.get_by_role("link", name="Download to send").click()
    download.value.save_as(tmp_path / "sent.json")
    assert (tmp_path / "sent.json").read_bytes() == OwnBundle.objects.get().file.read()
    assert "missed_appointments" not in (tmp_path / "sent.json").read_text()
    assert AuditEvent.objects.filter(event="scoring.bundle_downloaded").exists()

    page.get_by_role("link", name="Sites", exact=True).click()
    check_axe(page)
    page.get_by_label("Another site's bundle").set_input_files(tmp_path / "sent.json")
    page.get_by_role("button", name="Add the bundle").click()
    page.get_by_role("link", name="Use in an analysis").click()
    expect(page.get_by_label("Example Health")).to_be_checked()
    page.get_by_role("button", name="Start the analysis").click()
    expect(page.get_by_text("was made from the same patients")).to_be_visible()

    others = make_bundle(
        example_table(seed=1), BundleOrder(site="Other Health"), key="secret"
    ).bundle
    source = add_source(bundle=others, program=analysis.program, by=admin)
    page.goto(f"{url('start')}?source={source.pk}")
    page.get_by_role("button", name="Start the analysis").click()
    finish("The features of Other Health")

    page.get_by_role("link", name="Second model").click()
    page.get_by_label("Race: Black").check()
    page.get_by_label("Other subgroups").fill("insurance=self-paid & age<65")
    check_axe(page)
    screenshot(page, "second-model", full_page=True)
    page.get_by_role("button", name="Train a second model").click()
    finish("Before and after the second model")
    targets = Analysis.objects.first().evaluation().second_model.targets
    assert [each.name for each in targets] == ["Insurance: Self-paid, age: under 65", "Race: Black"]

    page.get_by_role("link", name="Model card").click()
    expect(page.get_by_role("heading", name="2. Purpose")).to_be_visible()
    check_axe(page)
