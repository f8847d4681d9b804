import pytest

from asthma_portal.errors import InputError
from cohorts.features import Wording
from rules.items import Item
from rules.knowledge import Block, Intervention, Knowledge, Mark
from rules.thresholds import Overrides
from scoring.settings.analysis import Method, ModelSettings, Settings, SourceSite, Targeting
from scoring.settings.description import in_words
from scoring.settings.stored import SETTINGS, StoredSettings
from scoring.settings.subgroup import Subgroup

NORTH, CHILDREN = SourceSite("North", "abc"), Subgroup.parse("age<18")
SMOKER = Item("smoker", values=("1",))
UNUSUAL = Settings(
    model=ModelSettings(
        top_features=5,
        outcome_months=6,
        seed=3,
        sources=(NORTH,),
        transfer=Method.STACKING,
        targeting=Targeting(subgroups=(CHILDREN,), proposed=True, by_outcome=True),
        keep=("billed",),
    ),
    thresholds=Overrides(max_items=2, min_commonality=0.005, min_confidence=0.4, tau=0),
    paper=True,
    sample_rows=1_000,
    allowed_only=True,
    knowledge=Knowledge(
        marks=(Mark(SMOKER, True, ("Quitline",), "Smoke irritates."),),
        interventions=(Intervention("Quitline"),),
        wording={"smoker": Wording("smokes")},
        cut_points={"age": (17.0,)},
        blocked=(Block((SMOKER,), "Too vague"),),
    ),
)


@pytest.mark.parametrize("settings", [Settings(), UNUSUAL])
def test_stored_settings_open_as_they_were(settings):
    assert SETTINGS.from_json(SETTINGS.to_json(StoredSettings.of(settings))).opened() == settings


def test_settings_are_described_by_what_differs_from_the_defaults():
    assert in_words(Settings()) == "Default settings"
    assert in_words(UNUSUAL) == (
        "The paper's settings, up to 2 conditions, commonality 0.5%, confidence 40%, tau 0, "
        "a sample of 1,000 rows, allowed ranges only, top 5 features, a 6-month outcome window, "
        "seed 3, keeping billed, with North, method: stacking, a second model for age<18 and the "
        "proposed subgroups (ratios by outcome)"
    )


@pytest.mark.parametrize(
    ("kind", "given", "message"),
    [
        (Targeting, {}, "needs a target subgroup"),
        (Targeting, {"subgroups": (CHILDREN,) * 9}, "at most 8 target subgroups"),
        (ModelSettings, {"sources": (NORTH,) * 21}, "at most 20 sources"),
        (ModelSettings, {"transfer": Method.LOCAL}, "but no source"),
        (ModelSettings, {"top_features": 0}, "at least one top feature"),
        (ModelSettings, {"outcome_months": 121}, "between 0 and 120 months"),
        (ModelSettings, {"seed": -1}, "from 0 to 2,147,483,647"),
        (Settings, {"sample_rows": 99}, "at least 100 rows"),
        (Overrides, {"max_items": 11}, "from 1 to 10"),
        (Overrides, {"min_count": 0}, "at least 1"),
        (Overrides, {"min_confidence": 50}, "minimum confidence must be a share"),
        (Overrides, {"tau": 15}, "Tau must be a share"),
        (Subgroup, {"conditions": ()}, "needs a condition"),
    ],
)
def test_an_impossible_setting_is_refused_by_name(kind, given, message):
    with pytest.raises(InputError, match=message):
        kind(**given)
