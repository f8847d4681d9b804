"""Admitting an EHR's request by its JWT."""

from datetime import UTC, datetime
from hashlib import sha256

import jwt
from django.db import IntegrityError, transaction
from django.http import HttpRequest

from exchange.access import Denied, bearer
from exchange.cds.keys import SECONDS_OF_SKEW, verified_claims
from exchange.ehr.addresses import public_address
from exchange.models import Ehr, UsedJwt

UNTRUSTED = "No key that is registered for this JWT's issuer and kid has signed it."


def signers(request: HttpRequest, **among: str) -> list[Ehr]:
    """The registrations whose keys signed the request's JWT, which is now used up.

    One EHR may be registered in several programs.
    """
    token, audience = bearer(request), public_address(request, request.path)
    found, refusal = [], UNTRUSTED
    for ehr in Ehr.objects.filter(issuer=_issuer(token), **among).select_related("program"):
        try:
            claims = verified_claims(token, ehr.keys, audience)
        except jwt.InvalidAudienceError:
            refusal = f"The JWT's aud must be {audience}."
        except (jwt.DecodeError, jwt.InvalidAlgorithmError, jwt.InvalidKeyError):
            continue
        except jwt.PyJWTError as error:
            refusal = f"The JWT is refused. {error}."
        else:
            _use_up(ehr, claims["jti"], int(claims["exp"]))
            found.append(ehr)
    if not found:
        raise Denied(401, refusal)
    return found


def _issuer(token: str) -> str:
    try:
        issuer = jwt.decode(token, options={"verify_signature": False}).get("iss")
    except (jwt.PyJWTError, RecursionError):
        raise Denied(401, "Send a JWT that the EHR has signed.") from None
    return issuer if isinstance(issuer, str) and issuer.isprintable() else ""


def _use_up(ehr: Ehr, jti: str, exp: int) -> None:
    digest = sha256(ascii((ehr.program_id, ehr.issuer, jti)).encode()).hexdigest()
    expires_at = datetime.fromtimestamp(exp + SECONDS_OF_SKEW, UTC)
    try:
        with transaction.atomic():
            UsedJwt.objects.create(digest=digest, expires_at=expires_at)
    except IntegrityError:
        raise Denied(401, "This JWT has been used before. Each request needs a new jti.") from None
