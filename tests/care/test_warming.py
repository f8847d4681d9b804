"""A web process reads a worklist's files before anyone opens it."""

from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from threading import Event

from django.core.files.storage import default_storage

from asthma_portal import caching
from asthma_portal.files.models import StoredFile
from asthma_portal.pages import warming
from care import warming as care_warming
from care.worklist.explaining import explain_ranks
from rules.matching import Matches


def test_the_first_pages_of_a_refresh_load_nothing(
    worklist, entry_at, manager, clinician, client_for, next_year, refresh_with, monkeypatch
):
    caching.clear()
    monkeypatch.setattr(care_warming, "WORKBENCH_AFTER", timedelta())
    done = warming.load_new([])
    refresh_with(next_year())
    done = warming.load_new(done)
    root, key = f"/{worklist.program.slug}/", entry_at(1).patient.key
    monkeypatch.delattr(StoredFile, "read")
    monkeypatch.delattr(care_warming, "explain_ranks")
    assert warming.load_new(done) == done
    for user, page in [
        (manager, "worklist"),
        (manager, f"worklist/{key}"),
        (clinician, "workbench"),
    ]:
        assert client_for(user).get(f"{root}{page}/").status_code == 200


def test_a_load_that_fails_stops_no_other(worklist, monkeypatch, caplog):
    caching.clear()
    for file in worklist.release.analysis.files().values():
        default_storage.delete(file.key)
    loaded = []
    others = [lambda: [(divmod, 1, 0), (loaded.append, "last")]]
    monkeypatch.setattr(warming, "FINDERS", warming.FINDERS + others)
    warming.load_new([])
    assert (loaded, caplog.messages) == (["last"], ["divmod failed."])


def test_a_patients_reasons_do_not_wait_for_a_load_of_others(worklist):
    ranking, begun, done = worklist.ranking(), Event(), Event()
    drivers = explain_ranks(worklist, [1]).matches.drivers

    def slowly():
        begun.set()
        assert done.wait(20)
        return drivers

    rule_set = worklist.release.explainer().rule_set
    others = Matches(rule_set, ranking.table.values[:1], ranking.risk[:1], slowly)
    with ThreadPoolExecutor(1) as background:
        load = background.submit(lambda: others.weights)
        begun.wait()
        assert list(explain_ranks(worklist, [2]))
        done.set()
    load.result()
