"""An EHR's public keys, and the JWTs that it signs with them."""

import json
from typing import Any

import jwt
from cryptography.hazmat.primitives.asymmetric.ec import EllipticCurvePublicKey
from cryptography.hazmat.primitives.asymmetric.rsa import RSAPublicKey

from asthma_portal.errors import InputError

ALGORITHMS = {
    "EC": ["ES256", "ES384", "ES512"],
    "RSA": ["RS256", "RS384", "RS512", "PS256", "PS384", "PS512"],
}
FEWEST_RSA_BITS = 2048
SECONDS_OF_SKEW = 10
LONGEST_LIFE = 24 * 3600

Jwk = dict[str, Any]


def read_key_set(text: str) -> list[Jwk]:
    """The signing keys of a pasted JWK Set. Each must be public, usable and named."""
    try:
        keys = [key for key in json.loads(text)["keys"] if key.get("use", "sig") == "sig"]
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise InputError('This is not a JWK Set, which is JSON such as {"keys": […]}.') from None
    for key in keys:
        _require_usable(key)
    if not keys or len({key["kid"] for key in keys}) < len(keys):
        raise InputError("The set needs at least one signing key, and a different kid for each.")
    return keys


def _require_usable(key: Jwk) -> None:
    if "d" in key or "k" in key:
        raise InputError("This holds a private or shared key. Paste only the EHR's public keys.")
    if not (isinstance(kid := key.get("kid"), str) and kid and kid.isprintable()):
        raise InputError("Each key needs a kid, by which the EHR's JWTs name it.")
    try:
        loaded = jwt.PyJWK(key)
    except (jwt.PyJWTError, LookupError, TypeError, NotImplementedError):
        raise InputError(f"The key {kid} is incomplete or damaged.") from None
    is_rsa = isinstance(loaded.key, RSAPublicKey) and loaded.key.key_size >= FEWEST_RSA_BITS
    is_strong = is_rsa or isinstance(loaded.key, EllipticCurvePublicKey)
    if not is_strong or loaded.algorithm_name not in ALGORITHMS[key["kty"]]:
        raise InputError(
            f"The key {kid} must be EC on a NIST curve, or RSA of {FEWEST_RSA_BITS} bits or more."
        )


def verified_claims(token: str, keys: list[Jwk], audience: str) -> dict[str, Any]:
    """The claims of a JWT that one of these keys signed. Raises `jwt.PyJWTError` for any other.

    The key decides the algorithm. Headers that name or carry a key, such as `jku`, are ignored.
    """
    kid = jwt.get_unverified_header(token).get("kid")
    if (key := next((each for each in keys if each["kid"] == kid), None)) is None:
        raise jwt.InvalidSignatureError
    claims: dict[str, Any] = jwt.decode(
        token,
        jwt.PyJWK(key).key,
        [key["alg"]] if key.get("alg") else ALGORITHMS[key["kty"]],
        {"require": ["iss", "aud", "exp", "iat", "jti"]},
        audience=audience,
        leeway=SECONDS_OF_SKEW,
    )
    if int(claims["exp"]) - int(claims["iat"]) > LONGEST_LIFE:
        raise jwt.InvalidTokenError("Its exp must be within a day of its iat")
    return claims
