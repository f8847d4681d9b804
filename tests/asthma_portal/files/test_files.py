from django.core.files.storage import default_storage

from scoring.models import Part


def test_a_page_that_needs_a_missing_file_names_it(analysis, admin, client_for):
    rules = analysis.files()[Part.RULES]
    default_storage.delete(rules.key)
    response = client_for(admin).get(f"{analysis.get_absolute_url()}files/rules.csv")
    assert response.status_code == 503
    assert f"Restore files/{rules.key}" in response.text
