"""A stand-in for an EHR, which signs CDS Hooks calls. The tests use it too."""

import time
from typing import Any
from uuid import uuid4

import jwt
from cryptography.hazmat.primitives.asymmetric import ec, rsa


class StandInEhr:
    def __init__(self, algorithm: str = "ES384", issuer: str = "https://ehr.example.org") -> None:
        self.algorithm, self.issuer = algorithm, issuer
        self.key = (
            ec.generate_private_key(ec.SECP384R1())
            if algorithm == "ES384"
            else rsa.generate_private_key(65537, 2048)
        )
        public = jwt.get_algorithm_by_name(algorithm).to_jwk(self.key.public_key(), as_dict=True)
        self.jwk = public | {"kid": "first"}

    def register(self, program: Any, admin: Any) -> Any:
        from exchange.cds.actions import register_ehr

        return register_ehr(
            program=program, name="Test EHR", issuer=self.issuer, keys=[self.jwk], by=admin
        )

    def claims(self, url: str, **changes: Any) -> dict[str, Any]:
        """The claims for one call. A change to None leaves that claim out."""
        now = int(time.time())
        usual = {"iss": self.issuer, "aud": url, "iat": now, "exp": now + 300, "jti": uuid4().hex}
        return {name: value for name, value in (usual | changes).items() if value is not None}

    def headers(self, url: str, **changes: Any) -> dict[str, str]:
        token = jwt.encode(self.claims(url, **changes), self.key, self.algorithm, {"kid": "first"})
        return {"Authorization": f"Bearer {token}"}


def patient_view(fhir_id: str, **others: Any) -> dict[str, Any]:
    """The body that an EHR posts when a chart is opened."""
    context = {"userId": "Practitioner/7", "patientId": fhir_id}
    return {"hook": "patient-view", "hookInstance": str(uuid4()), "context": context} | others
