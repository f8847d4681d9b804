"""Find stored files that are damaged, or that nothing refers to."""

from collections.abc import Iterator
from datetime import timedelta

from django.core.files.storage import default_storage
from django.db.models import ForeignObjectRel
from django.utils import timezone

from asthma_portal.files.models import DamagedFile, StoredFile
from asthma_portal.programs.models import Program

GRACE = timedelta(days=1)  # A running job stores its files before it refers to them.


def damage() -> Iterator[DamagedFile]:
    for stored in StoredFile.objects.all():
        try:
            stored.path()
        except DamagedFile as damaged:
            yield damaged


def unused_keys() -> list[str]:
    used = _used_keys()
    old = timezone.now() - GRACE
    unused = (key for key in _keys_in_storage() if key not in used)
    return [key for key in unused if default_storage.get_modified_time(key) < old]


def discard_unreferenced() -> None:
    """Delete old stored files that nothing refers to.

    Only files that this database lists. Others may be those of a newer copy of it.
    """
    old = StoredFile.objects.filter(created_at__lt=timezone.now() - GRACE)
    delete(sorted(set(old.values_list("key", flat=True)) - _used_keys()))


def delete(keys: list[str]) -> None:
    for key in keys:
        StoredFile.objects.filter(key=key).delete()
        default_storage.delete(key)


def _used_keys() -> set[str]:
    return {key for relation in _relations() for key in _keys_used_by(relation)}


def _relations() -> list[ForeignObjectRel]:
    fields = StoredFile._meta.get_fields(include_hidden=True)
    return [field for field in fields if isinstance(field, ForeignObjectRel)]


def _keys_used_by(relation: ForeignObjectRel) -> list[str]:
    rows = relation.field.model._base_manager.order_by()
    return list(rows.values_list(f"{relation.field.name}__key", flat=True).distinct())


def _keys_in_storage() -> Iterator[str]:
    for folder in map(str, Program.objects.values_list("pk", flat=True)):
        if default_storage.exists(folder):
            yield from (f"{folder}/{name}" for name in default_storage.listdir(folder)[1])
