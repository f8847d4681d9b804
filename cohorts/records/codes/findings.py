"""Diagnoses and circumstances, by ICD-9-CM, ICD-10-CM or SNOMED code, concept and name."""

import re
from dataclasses import replace

from cohorts.records.codes.lists import MODEL_LABELLED, Code, CodeList, tags_in, union

ASTHMA_CODES = CodeList(
    "asthma", r"493[0189][\dX]?$|J45", source="Luo et al., JMIR Med Inform 2020;8(12):e21965"
)
EXACERBATION_CONCEPTS = (
    *(257581, 4138760, 45768911, 45768912, 45769350, 45769351, 45769352, 45769438, 45769441),
    *(45769442, 45769443, 45771045, 45772937, 45773005, 46270082, 46273487),
    *(42536207, 42536208, 42538744, 36684328, 37116845, 46273452, 46273462, 46274059, 46274124),
)
ASTHMA_CONCEPTS = CodeList(
    "asthma",
    codes="(J46|195967001|233678006|389145006|281239006|427679007|426979002|427295004|426656000)$",
    names=r"asthma\b|status asthmaticus|asthmatic bronchitis",
    concepts=(
        *(317009, 252658, 312950, 313236, 443801, 4051466, 4141978, 4142738, 4143828, 4145356),
        *(4145497, 4146581, 4152913, 4155468, 4155469, 4191479, 4206340, 4212099, 4271333),
        *(764677, 4119298, 4233784, 4250128, 37310241, 40483397, 46269770, 46269776, 46269784),
        *(4309833, 45768910, 45768963, 45768964, 45768965, *EXACERBATION_CONCEPTS),
    ),
    source=f"{MODEL_LABELLED}. Concept IDs are from the asthma code sets of PEDSnet and OHDSI",
)
# The paper leaves out chronic obstructive asthma, whichever concept a site maps it to.
OBSTRUCTIVE = CodeList(
    "copd",
    r"4932[\dX]?$|J44",
    r"chronic obstructive|copd|chronic asthmatic bronchitis|(irreversible|fixed) air\w+ obstr",
    (255573, 256448, 40481763, 43530693, 46274062),
)
ASTHMA_KINDS = (
    CodeList(
        "exacerbation",
        r"493[019][12]|J45([2-5]|90)[12]|J46$",
        r"exacerbation|(?<!without )status asthmaticus|acute asthma",
        EXACERBATION_CONCEPTS,
    ),
    CodeList(
        "status_asthmaticus", r"493[019]1|J45([2-5]|90)2|J46$", r"(?<!without )status asthmaticus"
    ),
    CodeList("severe_persistent_asthma", "J455", "severe persistent", (4145356, 45768965)),
    CodeList("moderate_persistent_asthma", "J454", "moderate persistent", (4142738, 45768964)),
)

CONDITIONS = (
    OBSTRUCTIVE,
    CodeList("copd", r"49[12]\d{0,2}$|496$|J4[1-3]", "pulmonary emphysema", (261325, 258780)),
    CodeList(
        "airway_infection",
        r"46[0-6]\d{0,2}$|48[0-8]\d{0,2}$|J0|J1|J2[0-2]|U071",
        r"respiratory (tract )?infection|acute (bronchi|pharyng)|viral (sinus|pharyng)|common cold"
        r"|pneumonia\b|influenza\b|covid",
        (257011, 260139, 255848, 4266367, 40481087, 4112343, 37311061),
    ),
    CodeList("pneumonia", r"48[0-6]\d{0,2}$|J1[2-8]", r"pneumonia\b", (255848,)),
    CodeList("influenza", r"48[78]\d{0,2}$|J09|J1[01]", r"influenza\b", (4266367,)),
    CodeList(
        "sinusitis",
        r"(461|473)\d?$|J01|J32",
        r"\w*sinusitis",
        (4283893, 257012, 40481087, 4294548),
    ),
    CodeList("pregnancy", r"V2[23]\d{0,2}$|O09|Z3[34A]", "normal pregnancy", (4299535, 4217975)),
    CodeList("respiratory_failure", r"5188[134]$|J96", "respiratory failure", (319049,)),
    CodeList(
        "allergic_rhinitis",
        r"477\d?$|J30[1-9]",
        "allergic rhinitis|hay fever",
        (257007, 4280726, 40486433, 4048171),
    ),
    CodeList("eczema", r"6918$|L20|L309", "eczema|atopic dermatitis", (133834, 133835)),
    CodeList("anaphylaxis", r"995(0|6\d)$|T78[02]", "anaphyla", (441202,)),
    CodeList("nasal_polyps", r"471\d?$|J33", "nasal polyp|polyp of nasal"),
    CodeList("sleep_apnea", r"3272\d$|7805[137]$|G473", "sleep apnea", (313459, 442588)),
    CodeList("obesity", r"2780[013]$|E66[^3]|Z68[34]", "obes", (433736, 434005, 4060985, 4256640)),
    CodeList(
        "gastroesophageal_reflux", r"530[18]1$|K21", "(gastro-?)?o?esophageal reflux", (318800,)
    ),
    CodeList(
        "anxiety_or_depression",
        r"3000\d$|3004$|296[23]\d$|311$|F3[23]|F341|F4[01]",
        "anxiety|depressive|major depression|panic disorder|dysthymi",
        (440383, 441542, 442077, 4152280, 4282096),
    ),
    CodeList(
        "substance_use",
        r"30[34]\d{0,2}$|305[02-9]\d?$|F1[0-689]",
        "(alcohol|opioid|cocaine|cannabis|drug|substance) (abuse|dependence|use disorder)",
    ),
    # ICD-9's accident codes E840 to E849 have one more digit than these.
    CodeList("cystic_fibrosis", r"2770\d?$|E84(0|1[19]?|8|9)?$", "cystic fibrosis", (441267,)),
    CodeList("bronchopulmonary_dysplasia", r"7707$|P271", "bronchopulmonary dysplasia", (4283942,)),
    CodeList(
        "premature_birth",
        r"765([01]\d?|2[1-8])$|P07[23]",
        "prematurity|(premature|preterm) (infant|newborn|baby)",
    ),
    CodeList("diabetes", r"250\d{0,2}$|E1[013]", "diabetes mellitus", (201820, 201826, 201254)),
    CodeList(
        "hypertension",
        r"40[1-5]\d{0,2}$|I1[0-5]",
        "essential hypertension|hypertensive (heart|renal|disorder)",
        (316866, 320128),
    ),
    CodeList("heart_failure", r"428\d{0,2}$|I50", "heart failure", (316139, 319835)),
)

# Sites keep these in the condition table or in the observation table.
CIRCUMSTANCES = (
    CodeList(
        "secondhand_smoke",
        r"Z7722|E8694$",
        r"passive smok|second.?hand (tobacco )?smoke|environmental tobacco",
    ),
    CodeList(
        "housing_problem",
        r"V60[01]$|Z59([01]|81)",
        "homeless|inadequate housing|housing (instability|insecurity|problem)|unstable housing",
        (4022661, 4139934),
    ),
    CodeList("financial_strain", r"V602$|Z59([4-7]|86)", "food insecurity|low income|poverty"),
    CodeList(
        "medication_nonadherence",
        r"V1581$|Z911[2-4]",
        r"underdosing|non-?(compliance|adherence) (with|to) (medic|drug)",
    ),
)
# The first that fits wins: "never smoker" and "former smoker" also hold the word "smoker".
SMOKING = (
    CodeList(
        "never_smoker",
        names=r"never (smok|used tobacco)|non-?smoker|tobacco non-?user|does not smoke",
        concepts=(45879404, 4144272, 4222303),
    ),
    CodeList(
        "former_smoker",
        r"V1582$|Z87891|F172\d1",
        r"(ex|former)[ -]([\w-]+ ){0,3}(smoker|tobacco user)|^(stopped|quit) smoking"
        r"|history of (nicotine|tobacco) (dependence|use)|(nicotine|tobacco) dependence.*remission",
        (45883458, 4310250),
    ),
    CodeList(
        "current_smoker",
        r"3051$|F172|Z720",
        r"current (\w+ ){0,2}smoker|^smokes\b|^(smoker|tobacco user)(,| \(|$)"
        r"|(cigarette|cigar|pipe|tobacco|light|moderate|heavy|occasional|daily|chain) smoker"
        r"|(nicotine|tobacco) dependence",
        (45881517, 45884037, 42709996, 4298794, 437264, 4209423),
    ),
)

# Observations: answers, and questions that change what an answer means.
YES = CodeList("yes", names=r"^(y|yes|true|present|positive)\b", concepts=(4188539, 45877994))
NO = CodeList(
    "no",
    names=r"^(n(?!/)|no|false|none|absent|negative|denie[sd])\b(?! (answer|information|matching))",
    concepts=(4188540, 45878245),
)
HISTORY = CodeList("history", names="history of", concepts=(1340204, 4214956))
SOMEONE_ELSE = CodeList(
    "someone_else",
    names="family (history|member)|mother|father|parent|[mp]aternal|partner|spouse",
    concepts=(4167217, 4210989),
)
SMOKING_STATUS = CodeList("status", "72166-2$", "(smoking|tobacco use) status", (43054909,))
SHORT_ANSWERS = (
    CodeList("never_smoker", names="^never"),
    CodeList("former_smoker", names=r"^(former|quit|ex\b|past|previous)"),
    CodeList("current_smoker", names=r"^(yes|current|daily|every day|some days)"),
)

# Condition statuses and, in older vocabularies, types that mark a diagnosis principal or first.
# Model-labelled from the OMOP vocabulary's names.
PRINCIPAL_MARKS = (
    *(32901, 32902, 32903, 44786627, 38000183, 38000184, 38000199, 38000200, 38000215),
    *(38000230, 45756835, 45756843),
)

NOT_A_DIAGNOSIS = re.compile(
    r"family history|history of(?! (nicotine|tobacco))|screening|suspected|at risk"
    r"|cardiac asthma|^no\b"
)
ICD = re.compile(r"[A-Z]\d[\dA-Z]{1,5}$|\d{3,5}$")
ICD_OUTSIDE = re.compile(r"[A-Z]\d[\dA-Z]{1,5}$|\d{6,}$")
ANY_FINDING = union((ASTHMA_CODES, ASTHMA_CONCEPTS, *CONDITIONS, *CIRCUMSTANCES, *SMOKING))
ASTHMA_TAGS = {"asthma", OBSTRUCTIVE.tag, *(each.tag for each in ASTHMA_KINDS)}


def condition_tags(code: Code) -> set[str]:
    """A listed concept outranks the source value, which adds to it only where the two agree."""
    mapped, tags = _findings(code.mapped or Code()), _findings(code)
    if "asthma" in mapped:
        tags = (tags & ASTHMA_TAGS) | (mapped - ASTHMA_TAGS)
    elif mapped and mapped.isdisjoint(_findings(Code(spellings=code.spellings[:1]))):
        tags = mapped
    read = tags or code.name or any(map(ICD.match, code.spellings))
    return {"diagnosis", *tags} if read else {"diagnosis", "unread"}


def _findings(code: Code) -> set[str]:
    if not ANY_FINDING.has(code):
        return set()
    code = _affirmed(code)
    tags = tags_in(CONDITIONS, code) | _circumstances(code)
    if ASTHMA_CODES.has(code) or (ASTHMA_CONCEPTS.has(code) and not OBSTRUCTIVE.has(code)):
        tags |= {"asthma", *tags_in(ASTHMA_KINDS, code)}
    return tags


def stray_finding_tags(code: Code) -> set[str]:
    """For a record outside the condition table, where a name may only mention a disease.

    There, a code of digits alone is more often a site's own or a procedure's than ICD-9's.
    """
    lettered = tuple(each for each in code.spellings if ICD_OUTSIDE.match(each))
    tags = condition_tags(replace(code.nameless(), spellings=lettered))
    return tags if tags - {"diagnosis", "unread"} else set()


def observation_tags(code: Code) -> set[str]:
    """A record with no answer, or with Yes, says what its concept says, and one with No does not.

    Any other answer speaks for its question: "never smoked" for "tobacco smoking status".
    """
    if SOMEONE_ELSE.has(code):
        return tags_in(CIRCUMSTANCES, code) & {"secondhand_smoke"}
    answer = Code(frozenset([code.qualifier]) - {0}, name=code.qualifier_name)
    asked = stray_finding_tags(code) or _circumstances(_affirmed(code))
    if answer == Code() or (asked and YES.has(answer)):
        return asked
    if NO.has(answer):
        about_smoking = "current_smoker" in asked or SMOKING_STATUS.has(code)
        return _smoking("never_smoker") if about_smoking else set()
    given = _circumstances(answer)
    if HISTORY.has(code) and "current_smoker" in given:
        return _smoking("former_smoker")
    if SMOKING_STATUS.has(code) or "smoking" in asked:
        given = given or _smoking(_first(SHORT_ANSWERS, answer))
    # A source code may be split in two: Z91.14 is "history of event" with a finding as its value.
    return given or (
        stray_finding_tags(Code(spellings=code.spellings)) if HISTORY.has(code) else set()
    )


def _affirmed(code: Code) -> Code:
    """Without a name that only mentions something, as "screening for depression" does."""
    return replace(code, name="") if NOT_A_DIAGNOSIS.search(code.name) else code


def _circumstances(code: Code) -> set[str]:
    return tags_in(CIRCUMSTANCES, code) | _smoking(_first(SMOKING, code))


def _smoking(status: str | None) -> set[str]:
    return {"smoking", status} if status else set()


def _first(lists: tuple[CodeList, ...], code: Code) -> str | None:
    return next((each.tag for each in lists if each.has(code)), None)
