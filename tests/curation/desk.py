"""A clinician's side of the workbench, without a browser."""

import html
import re
from urllib.parse import urljoin

from django.utils.html import strip_tags

from care.building.previewing import live_patients
from curation.models import Draft
from curation.workbench import Workbench

ROOT = "/asthma/workbench/"


def bench_of(program):
    draft = Draft.objects.of(program)
    return Workbench(draft, draft.analysis, live_patients)


def text_of(response):
    return " ".join(html.unescape(strip_tags(response.text.replace("<", " <"))).split())


class Desk:
    """`again` sends the form of the page that last came back."""

    def __init__(self, client, program):
        self.client, self.program = client, program

    @property
    def bench(self):
        return bench_of(self.program)

    def feature(self, name):
        return self.bench.feature_named[name]

    def last_item(self, name):
        return self.bench.binning.items_of[name][-1]

    def read(self, path="", **query):
        response = self.client.get(urljoin(ROOT, path), query or None)
        assert response.status_code == 200
        return text_of(response)

    def open(self, path):
        """Returns a function that sends the page's form, however stale it is by then."""
        path = urljoin(ROOT, path)
        return self._form_of(path, self.client.get(path))

    def _form_of(self, path, page):
        fields = r'<input type="hidden" name="(\w+)" value="([^"]*)"'
        hidden = dict(re.findall(fields, page.text))

        def send(to=path, htmx=False, **form):
            headers = {"HX-Request": "true"} if htmx else {}
            sent = self.client.post(urljoin(ROOT, to), hidden | form, follow=True, headers=headers)
            assert sent.status_code == 200
            self.again = self._form_of(path, sent)
            return text_of(sent)

        return send

    def send(self, path, **form):
        return self.open(path)(**form)

    def do(self, feature, verb, **form):
        return self.send(self.feature(feature).url, do=verb, htmx=True, **form)
