"""All of a program's enrollments and open events, read in a few queries for an export."""

from collections import defaultdict
from collections.abc import Sequence

from django.db.models import Q

from care.models import Enrollment, Event
from care.models.contacts import LABELS, contact_in, dialed, first_contacts

DO_NOT_CONTACT = "Do not contact"


class ProgramWork:
    """A patient is known by their primary key. With `only`, other patients are not read."""

    def __init__(self, program_id: int, only: list[int] | None = None) -> None:
        wanted = Q() if only is None else Q(patient__in=only)
        started = Enrollment.objects.started(program_id).filter(wanted).select_related("owner")
        whole = started.prefetch_related("tasks__owner", "plan").iterator(chunk_size=900)
        self._enrollments = {each.patient_id: each for each in whole}
        self._untouched = Enrollment()
        self._events: defaultdict[int, list[Event]] = defaultdict(list)
        for event in Event.objects.open().filter(wanted, program=program_id):
            self._events[event.patient_id].append(event)

    def enrollment(self, patient: int) -> Enrollment:
        """A blank, unsaved one if nobody has worked on them."""
        return self._enrollments.get(patient, self._untouched)

    def events(self, patient: int) -> list[Event]:
        return self._events.get(patient, [])

    def details(self, patient: int, in_data: Sequence[tuple[str, str]]) -> dict[str, str]:
        """Details by label, with contacts as corrected, and no number that must not be called."""
        details = dict(in_data)
        if (enrollment := self._enrollments.get(patient)) is None:
            return details
        contacts, found = enrollment.contacts_given(in_data), first_contacts(in_data)
        for name in filter(enrollment.contacts.get, LABELS):
            label = found[name][0] if name in found else name.capitalize()
            details[label] = getattr(contacts, name)
        for label in [label for label in details if contact_in(label) == "phone"]:
            if enrollment.has_died or contacts.do_not_contact:
                details[label] = "" if enrollment.has_died else DO_NOT_CONTACT
            elif dialed(details[label]) in enrollment.wrong_numbers:
                details[label] += " (wrong number)"
        return details
