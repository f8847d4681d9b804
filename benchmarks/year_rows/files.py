"""Rows of `year`: four exports of 190,000 patients at once, and a 2 GB upload, through `serve`."""

import io
import shutil
import time
import zipfile
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from statistics import quantiles
from tempfile import TemporaryFile

from asthma_portal.programs.models import Role
from benchmarks.drivers import services
from benchmarks.drivers.load_users import Visitor
from benchmarks.drivers.worklist_program import BusyProgram
from benchmarks.figures import Figure, seconds

PATIENTS, EXPORTS, UPLOAD_MB = 190_000, 4, 1_999
UPLOADS = {"table": "cohorts/uploads/new/", "extract": "cohorts/extracts/new/"}
BOUNDARY = "b0undary"


def file_rows() -> Iterator[Figure]:
    """It needs an empty installation."""
    program = BusyProgram(max(PATIENTS, 60_000))
    program.refresh(program.imported(program.export_of(PATIENTS)))
    program.fill_the_places()
    port = services.free_port()
    visitor = partial(Visitor, program=program, address=f"http://127.0.0.1:{port}")
    bystander, *exporters = map(visitor, program.managers[: 1 + EXPORTS])
    admin = visitor(program.member("uploader", Role.ADMIN))
    with services.portal(port) as portal:
        for each in (bystander, *exporters):
            each.open("worklist/")
        # Growth from patients that are opened for the first time is not the work's.
        bystander.patients = bystander.patients[:20]
        for patient in bystander.patients:
            bystander.open(f"worklist/{patient}/")
        watched = partial(_watched, bystander, services.web_processes(portal))
        name = f"{EXPORTS} Excel exports of {PATIENTS:,}"
        yield from watched(name, [partial(_export, each) for each in exporters])
        for name, page in UPLOADS.items():
            with TemporaryFile() as body:
                _write_form(body)
                yield from watched(f"A 2 GB {name}", [partial(_upload, admin, page, body)])


def _watched(
    bystander: Visitor, webs: list[int], name: str, work: list[Callable[[], None]]
) -> list[Figure]:
    """Do the work side by side, while someone else opens the list and patients."""
    before, taken = [services.reset_peak_mb(web) for web in webs], []
    start = time.monotonic()
    with ThreadPoolExecutor(len(work)) as threads:
        doing = [threads.submit(each) for each in work]
        while len(taken) < 20 or not all(each.done() for each in doing):
            for page in ("worklist/", bystander.any_patient()):
                taken.append(1000 * seconds(partial(bystander.open, page)))
                time.sleep(0.2)
    for each in doing:
        each.result()
    growth = max(services.peak_mb(web) - at for web, at in zip(webs, before, strict=True))
    return [
        Figure(f"{name}: others' pages, p95", quantiles(taken, n=20)[-1], "ms", at_most=250),
        Figure(f"{name}: growth of a web process", growth, "MB", at_most=100),
        Figure(f"{name}: time", time.monotonic() - start, "s"),
    ]


def _export(user: Visitor) -> None:
    form = {"view": "everyone", "format": "xlsx"}
    page = user.browser.post(f"{user.address}worklist/export/", form, headers=user.csrf)
    while "It is ready" not in (text := user.browser.get(page.url).text):
        assert "Cancel" in text, "The export failed."
        time.sleep(0.7)
    book = user.browser.post(page.url, headers=user.csrf).content
    with zipfile.ZipFile(io.BytesIO(book)).open("xl/worksheets/sheet1.xml") as sheet:
        assert f'{PATIENTS + 1}"/>'.encode() in sheet.read(1_000), "Its dimension is wrong."


def _write_form(body: io.BufferedRandom) -> None:
    """A form whose file is a zip. That is a table or an extract, as far as the page looks."""
    head = 'Content-Disposition: form-data; name="file"; filename="large.zip"'
    body.write(f"--{BOUNDARY}\r\n{head}\r\n\r\n".encode())
    with TemporaryFile() as file:
        with zipfile.ZipFile(file, "w") as archive, archive.open("Patient.ndjson", "w") as member:
            for _ in range(UPLOAD_MB):
                member.write(bytes(10**6))
        file.seek(0)
        shutil.copyfileobj(file, body)
    body.write(f"\r\n--{BOUNDARY}--\r\n".encode())
    body.seek(0)


def _upload(user: Visitor, page: str, body: io.BufferedRandom) -> None:
    user.open(page)
    headers = user.csrf | {"Content-Type": f"multipart/form-data; boundary={BOUNDARY}"}
    answer = user.browser.post(user.address + page, body, headers=headers, allow_redirects=False)
    assert answer.status_code == 302
