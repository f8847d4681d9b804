"""The list of cohorts, a cohort's page, and deletion."""

from argparse import ArgumentParser

import pytest
from django.core.files.storage import default_storage
from django.urls import reverse

from asthma_portal.files.models import StoredFile
from cohorts.actions import store_cohort
from cohorts.commands import column_options
from cohorts.models import Cohort
from tests.examples import COLUMNS, example_table


@pytest.fixture
def client(client_for, admin):
    return client_for(admin)


def test_the_list_takes_as_many_queries_for_many_cohorts_as_for_one(
    client, program, admin, django_assert_max_num_queries
):
    for number in range(12):
        store_cohort(table=example_table(40), name=f"Cohort {number}", program=program, by=admin)
    with django_assert_max_num_queries(10):
        assert "Cohort 11" in client.get(reverse("cohorts:list", args=[program.slug])).text


def test_a_cohorts_page_needs_no_file(client, cohort):
    default_storage.delete(cohort.file.key)
    page = client.get(cohort.get_absolute_url())
    assert "Private, Public, Self-paid" in page.text
    assert f"{cohort.events} of 3,000" in page.text


def test_downloaded_choices_serve_the_command_line(client, cohort, tmp_path):
    file = tmp_path / "columns.json"
    file.write_bytes(b"".join(client.get(f"{cohort.get_absolute_url()}columns.json")))
    parser = ArgumentParser()
    column_options.add_arguments(parser)
    assert column_options.columns_from(parser.parse_args(["--columns", str(file)])) == COLUMNS


def test_deleting_a_cohort_deletes_its_file(client, cohort, django_capture_on_commit_callbacks):
    with django_capture_on_commit_callbacks(execute=True):
        client.post(f"{cohort.get_absolute_url()}delete/")
    assert not Cohort.objects.exists()
    assert not StoredFile.objects.exists()
    assert not default_storage.exists(cohort.file.key)


def test_a_cohort_that_an_analysis_uses_is_kept(client, cohort, admin):
    from scoring.actions.analyses import start_analysis

    start_analysis(cohort=cohort, by=admin)
    page = client.post(f"{cohort.get_absolute_url()}delete/", follow=True)
    assert "cannot be deleted, because it is used by 1 analysis." in page.text
    assert Cohort.objects.get().file.read()
