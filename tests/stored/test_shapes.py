from tests.stored.shaping import every_format, record_of, shape_of


def test_no_stored_field_is_renamed_added_or_retyped_without_a_new_version():
    formats = every_format().values()
    assert len(formats) > 15
    unrecorded = [each.name for each in formats if not record_of(each).exists()]
    assert not unrecorded, "Run `python -m tests.stored.shaping`."
    changed = [each.name for each in formats if shape_of(each) != record_of(each).read_text()]
    assert not changed, "Add an `Upgrade` to each, then run `python -m tests.stored.shaping`."
