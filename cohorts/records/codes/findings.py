"""Diagnoses and circumstances, by ICD-9-CM, ICD-10-CM or SNOMED code, concept and name."""

import re
from dataclasses import dataclass, replace
from functools import cached_property

from cohorts.records.codes.lists import (
    ANY_SYSTEM,
    NOTHING,
    Code,
    CodeList,
    snomed,
    tags_in,
    union,
)

# Sites keep these among diagnoses or among observations.
CIRCUMSTANCES = (
    CodeList(
        "secondhand_smoke",
        r"Z7722|E8694$",
        r"passive smok|second.?hand (tobacco )?smoke|environmental tobacco",
    ),
    CodeList(
        "housing_problem",
        r"V60[01]$|Z59([01]|81)",
        "homeless|inadequate housing|housing (instability|insecurity|problem|unsatisfactory)"
        "|unstable housing",
        (4022661, 4139934),
        exact=snomed(105531004),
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
        exact=snomed(266919005),
    ),
    CodeList(
        "former_smoker",
        r"V1582$|Z87891|F172\d1",
        r"(ex|former)[ -]([\w-]+ ){0,3}(smoker|tobacco user)|^(stopped|quit) smoking"
        r"|history of (nicotine|tobacco) (dependence|use)|(nicotine|tobacco) dependence.*remission",
        (45883458, 4310250),
        exact=snomed(8517006),
    ),
    CodeList(
        "current_smoker",
        r"3051$|F172|Z720",
        r"current (\w+ ){0,2}smoker|^smokes\b|^(smoker|tobacco user)(,| \(|$)"
        r"|(cigarette|cigar|pipe|tobacco|light|moderate|heavy|occasional|daily|chain) smoker"
        r"|(nicotine|tobacco) dependence",
        (45881517, 45884037, 42709996, 4298794, 437264, 4209423),
        exact=snomed(
            449868002, 428041000124106, 428071000124103, 428061000124105, 77176002, 65568007
        ),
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
SMOKING_STATUS = CodeList(
    "status", "72166-2$", "(smoking|tobacco use) status", (43054909,), systems=("LOINC",)
)
SHORT_ANSWERS = (
    CodeList("never_smoker", names="^never"),
    CodeList("former_smoker", names=r"^(former|quit|ex\b|past|previous)"),
    CodeList("current_smoker", names=r"^(yes|current|daily|every day|some days)"),
)

NOT_A_DIAGNOSIS = re.compile(
    r"family history|history of(?! (nicotine|tobacco))|screening|suspected|at risk"
    r"|^no\b|\br(ule[ds]?.out|/o)\b|\brisk (for|of)\b|\b(possible|education|teaching)\b"
)
ICD = CodeList("icd", r"[A-Z]\d[\dA-Z]{1,5}$|\d{3,5}$")
ICD_OUTSIDE = re.compile(r"[A-Z]\d[\dA-Z]{1,5}$|\d{6,}$")


@dataclass(frozen=True)
class DiagnosisLists:
    """`codes` define the condition. `synonyms` also mean it, unless the code is `excluded`.

    `kinds` add tags to its diagnoses, and `others` are the conditions that come with it.
    A name that matches `misnomers` only sounds like a diagnosis.
    """

    codes: CodeList
    synonyms: CodeList = NOTHING
    excluded: CodeList = NOTHING
    kinds: tuple[CodeList, ...] = ()
    others: tuple[CodeList, ...] = ()
    misnomers: CodeList = NOTHING

    @property
    def all(self) -> tuple[CodeList, ...]:
        return (self.codes, self.synonyms, *self.kinds, *self.others, *CIRCUMSTANCES, *SMOKING)

    @cached_property
    def any(self) -> CodeList:
        return union([each for each in self.all if each not in self.kinds])

    @cached_property
    def own_tags(self) -> set[str]:
        return {each.tag for each in (self.codes, self.excluded, *self.kinds)}


def diagnosis_tags(lists: DiagnosisLists, code: Code) -> set[str]:
    """A listed standard code outranks the given one, which adds to it only where the two agree."""
    mapped, tags = _findings(lists, code.mapped or Code()), _findings(lists, code)
    if lists.codes.tag in mapped:
        tags = (tags & lists.own_tags) | (mapped - lists.own_tags)
    elif mapped and mapped.isdisjoint(_findings(lists, Code(spellings=code.spellings[:1]))):
        tags = mapped
    read = tags or code.name or ICD.has(code)
    return {"diagnosis", *tags} if read else {"diagnosis", "unread"}


def _findings(lists: DiagnosisLists, code: Code) -> set[str]:
    if not lists.any.has(code):
        return set()
    code = _affirmed(lists, code)
    tags = tags_in(lists.others, code) | _circumstances(code)
    if lists.codes.has(code) or (lists.synonyms.has(code) and not lists.excluded.has(code)):
        tags |= {lists.codes.tag, *tags_in(lists.kinds, code)}
    return tags


def stray_finding_tags(lists: DiagnosisLists, code: Code) -> set[str]:
    """For a record outside the diagnoses, where a name may only mention a disease.

    There, a code of digits alone is more often a site's own or a procedure's than ICD-9's.
    """
    lettered = tuple(
        each
        for each in code.spellings
        if each.system != ANY_SYSTEM or ICD_OUTSIDE.match(each.value)
    )
    tags = diagnosis_tags(lists, replace(code.nameless(), spellings=lettered))
    return tags if tags - {"diagnosis", "unread"} else set()


def observation_tags(lists: DiagnosisLists, code: Code) -> set[str]:
    """A record with no answer, or with Yes, says what its concept says, and one with No does not.

    Any other answer speaks for its question: "never smoked" for "tobacco smoking status".
    """
    if SOMEONE_ELSE.has(code):
        return tags_in(CIRCUMSTANCES, code) & {"secondhand_smoke"}
    answer = code.qualifier_code
    asked = stray_finding_tags(lists, code) or _circumstances(_affirmed(lists, code))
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
        stray_finding_tags(lists, Code(spellings=code.spellings)) if HISTORY.has(code) else set()
    )


def _affirmed(lists: DiagnosisLists, code: Code) -> Code:
    """Without a name that only mentions something, as "screening for depression" does."""
    mentions = NOT_A_DIAGNOSIS.search(code.name) or lists.misnomers.has(code)
    return replace(code, name="") if mentions else code


def _circumstances(code: Code) -> set[str]:
    return tags_in(CIRCUMSTANCES, code) | _smoking(_first(SMOKING, code))


def _smoking(status: str | None) -> set[str]:
    return {"smoking", status} if status else set()


def _first(lists: tuple[CodeList, ...], code: Code) -> str | None:
    return next((each.tag for each in lists if each.has(code)), None)
