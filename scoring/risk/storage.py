"""Risk models as files."""

from dataclasses import dataclass
from typing import cast

from asthma_portal.formats import Format
from scoring.risk.borrowed_model import BorrowedModel
from scoring.risk.dual_model import DualModel
from scoring.risk.given_model import GivenModel
from scoring.risk.model import RiskModel
from scoring.risk.plain_model import BoostedModel

AnyModel = BoostedModel | GivenModel | BorrowedModel | DualModel


@dataclass(frozen=True)
class StoredModel:
    model: AnyModel


MODEL = Format("risk model", StoredModel)


def model_to_bytes(model: RiskModel) -> bytes:
    return MODEL.to_json(StoredModel(cast(AnyModel, model)))


def model_from_bytes(data: bytes) -> RiskModel:
    return MODEL.from_json(data).model
