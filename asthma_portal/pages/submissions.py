"""A form that is sent twice acts once, whichever processes the two posts reach.

The first post claims a row, and a duplicate waits there for the same answer. A browser stays on a
form's page until the redirect has loaded, so a redirect is kept a little longer for late ones.
A post is no duplicate if it comes after the answer, after another post, or from a new page.
An answer may hold a secret that is shown once, so it is kept under a key that only the post gives.
"""

import time
from base64 import urlsafe_b64encode
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta

import msgspec
from cryptography.fernet import Fernet
from django.conf import settings
from django.contrib.messages.storage.session import SessionStorage
from django.contrib.sessions.backends.db import SessionStore
from django.db import IntegrityError, transaction
from django.http import HttpRequest, HttpResponse
from django.utils import timezone
from django.utils.crypto import salted_hmac

from asthma_portal.pages.middleware import Respond
from asthma_portal.pages.models import Submission

LONGEST_ANSWERING = timedelta(minutes=2)  # After this, the process is taken to have died.
ANSWER_KEPT = timedelta(seconds=10)
SECONDS_BETWEEN_LOOKS = 0.05


@dataclass(frozen=True)
class Answer:
    """A response, with the messages that it left for the next page."""

    status: int
    headers: dict[str, str]
    cookies: list[str]
    content: bytes
    messages: str | None

    @classmethod
    def of(cls, request: HttpRequest, response: HttpResponse) -> "Answer":
        cookies = [cookie.OutputString() for cookie in response.cookies.values()]
        messages = request.session.get(SessionStorage.session_key)
        return cls(
            response.status_code, dict(response.headers), cookies, response.content, messages
        )

    def repeat(self, request: HttpRequest) -> HttpResponse:
        """Send this answer again.

        The page that took the messages was abandoned for this post, so they are put back.
        """
        session = SessionStore(request.COOKIES.get(settings.SESSION_COOKIE_NAME))
        if self.messages and session.keys():
            session[SessionStorage.session_key] = self.messages
            session.save()
        response = HttpResponse(self.content, status=self.status, headers=self.headers)
        for cookie in self.cookies:
            response.cookies.load(cookie)
        return response


def act_once(get_response: Respond) -> Respond:
    """Give a duplicate post the first one's answer.

    It stands outside the session's middleware, so that a duplicate finds the session already saved.
    """

    def respond(request: HttpRequest) -> HttpResponse:
        if not (sent := _sent(request)):
            return get_response(request)
        fingerprint, cipher = ":".join(map(_digest, sent)), _cipher(sent)
        while earlier := _claim(fingerprint):
            if earlier.answer:
                answer = cipher.decrypt(bytes(earlier.answer))
                return msgspec.msgpack.decode(answer, type=Answer).repeat(request)
            time.sleep(SECONDS_BETWEEN_LOOKS)
        response = get_response(request)
        _finish(fingerprint, cipher, request, response)
        return response

    return respond


def _sent(request: HttpRequest) -> tuple[str, object] | None:
    """Who sent a post, and what they sent from which page."""
    token = request.POST.get("csrfmiddlewaretoken") or request.headers.get("X-CSRFToken")
    if request.method != "POST" or not token:
        return None
    sender = request.COOKIES.get(settings.SESSION_COOKIE_NAME, token)
    headers = [request.headers.get(name) for name in ("HX-Request", "X-Answers-Seen")]
    files = [(file.name, file.size) for _, files in request.FILES.lists() for file in files]
    return sender, [token, headers, request.get_full_path(), list(request.POST.lists()), files]


def _cipher(sent: object) -> Fernet:
    return Fernet(urlsafe_b64encode(salted_hmac("answer", repr(sent), algorithm="sha256").digest()))


def _digest(value: object) -> str:
    """A keyed hash, since a post may hold a password."""
    return salted_hmac(__name__, repr(value), algorithm="sha256").hexdigest()[:30]


def forget_old_submissions() -> None:
    Submission.objects.filter(expires_at__lt=timezone.now()).delete()


def _claim(fingerprint: str) -> Submission | None:
    """Take the post for this request, or else return the earlier one, now marked as awaited."""
    own, sender = Submission.objects.filter(pk=fingerprint), fingerprint.partition(":")[0]
    while True:
        with suppress(IntegrityError), transaction.atomic():
            own.create(pk=fingerprint, expires_at=timezone.now() + LONGEST_ANSWERING)
            Submission.objects.filter(pk__startswith=sender, answer__isnull=False).delete()
            return None
        forget_old_submissions()
        own.filter(awaited=False).update(awaited=True)
        if earlier := own.first():
            return earlier


def _finish(fingerprint: str, cipher: Fernet, request: HttpRequest, response: HttpResponse) -> None:
    """Store the answer if a duplicate may want it. After a failure, it tries for itself."""
    own = Submission.objects.filter(pk=fingerprint)
    leaves_page = response.status_code == 302 and "HX-Request" not in request.headers
    if response.streaming or response.status_code >= 400:
        own.delete()
    elif leaves_page or not own.filter(awaited=False).delete()[0]:
        answer = cipher.encrypt(msgspec.msgpack.encode(Answer.of(request, response)))
        own.update(answer=answer, expires_at=timezone.now() + ANSWER_KEPT)
