"""Who the patient is, and how and where they live."""

from cohorts.features import Feature, Kind, Wording
from cohorts.records.catalog.definitions import Definition, distinct, latest_of
from cohorts.records.catalog.forms import count, on_record

DEMOGRAPHICS = (
    Feature("age", Kind.NUMBER, Wording("age", "years")),
    Feature("sex", Kind.CATEGORY, Wording("sex"), protected=True),
    Feature("race", Kind.CATEGORY, Wording("race"), protected=True),
    Feature("ethnicity", Kind.CATEGORY, Wording("ethnicity"), protected=True),
)

INSURANCE = {"private": "private", "public": "public", "self_paid": "self-paid or charity"}
SMOKING = {"current_smoker": "current smoker", "former_smoker": "former smoker"}

CIRCUMSTANCES = (
    Definition("insurance", Wording("insurance"), latest_of(INSURANCE), "coverage", days=31),
    count("insurance_plans", "different insurance plans", "coverage", distinct("item")),
    Definition(
        "smoking_status",
        Wording("smoking status", phrasing="{value}"),
        latest_of(SMOKING, otherwise="never smoker or unknown"),
        "finding smoking",
        ever=True,
    ),
    on_record("secondhand_smoke", "secondhand smoke exposure", ever=False),
    on_record("housing_problem", "a housing problem", ever=False),
    on_record("financial_strain", "financial strain or food insecurity", ever=False),
    on_record("medication_nonadherence", "trouble taking medication", ever=False),
)

# The first paper's two area measures. Other columns of an area table are worded by their names.
AREA_WORDING = {
    "area_health_literacy": Wording("the neighborhood's health literacy score"),
    "area_poverty_percent": Wording("the neighborhood's poverty rate", "%"),
}
