"""Asthma's diagnoses, and the conditions, procedures and readings that bear on it."""

from cohorts.records.codes.care import BILLED, MeasurementCode, loinc, percent
from cohorts.records.codes.findings import DiagnosisLists
from cohorts.records.codes.lists import MODEL_LABELLED, CodeList, snomed

ASTHMA_CODES = CodeList(
    "asthma", r"493[0189][\dX]?$|J45", source="Luo et al., JMIR Med Inform 2020;8(12):e21965"
)
EXACERBATION_CONCEPTS = (
    *(257581, 4138760, 45768911, 45768912, 45769350, 45769351, 45769352, 45769438, 45769441),
    *(45769442, 45769443, 45771045, 45772937, 45773005, 46270082, 46273487),
    *(42536207, 42536208, 42538744, 36684328, 37116845, 46273452, 46273462, 46274059, 46274124),
)
SNOMED_EXACERBATIONS = (
    *(281239006, 304527002, 425969006, 707445000, 707446004, 707447008, 707979007, 707980005),
    *(707981009, 708038006, 708090002, 708093000, 708094006, 708095007, 708096008, 733858005),
    *(734904007, 734905008, 762521001, 782513000, 782520007, 135171000119106, 135181000119109),
    *(99031000119107, 10674711000119105),
)
SNOMED_SEVERE = (426656000, 707447008, 707513007, 707979007, 124991000119109, 10675431000119106)
SNOMED_MODERATE = (427295004, 707446004, 707512002, 707980005, 125001000119103, 135171000119106)
ASTHMA_CONCEPTS = CodeList(
    "asthma",
    codes="J46$",
    names=r"asthma\b|status asthmaticus|asthmatic bronchitis",
    concepts=(
        *(317009, 252658, 312950, 313236, 443801, 4051466, 4141978, 4142738, 4143828, 4145356),
        *(4145497, 4146581, 4152913, 4155468, 4155469, 4191479, 4206340, 4212099, 4271333),
        *(764677, 4119298, 4233784, 4250128, 37310241, 40483397, 46269770, 46269776, 46269784),
        *(4309833, 45768910, 45768963, 45768964, 45768965, *EXACERBATION_CONCEPTS),
    ),
    exact=snomed(
        *(195967001, 233678006, 233679003, 233683003, 195977004, 225057002, 266361008, 31387002),
        *(370218001, 370219009, 370220003, 370221004, 389145006, 405944004, 407674008, 409663006),
        *(423889005, 424643009, 426979002, 427603009, 427679007, 445427006, 55570000, 57607007),
        *(12428000, 63088003, 707444001, 707511009, 735588005, 735589002, 1741000119102),
        *(125011000119100, 125021000119107, 72301000119103, 2360001000004109),
        *(*SNOMED_EXACERBATIONS, *SNOMED_SEVERE, *SNOMED_MODERATE),
    ),
    source=f"{MODEL_LABELLED}. Concept IDs are from the asthma code sets of PEDSnet and OHDSI",
)
# The paper leaves out chronic obstructive asthma, whichever concept a site maps it to.
OBSTRUCTIVE = CodeList(
    "copd",
    r"4932[\dX]?$|J44",
    r"chronic obstructive|copd|chronic asthmatic bronchitis|(irreversible|fixed) air\w+ obstr",
    (255573, 256448, 40481763, 43530693, 46274062),
    exact=snomed(
        13645005, 185086009, 195949008, 442025000, 401000119107, 1751000119100, 10692761000119107
    ),
)
ASTHMA_KINDS = (
    CodeList(
        "exacerbation",
        r"493[019][12]|J45([2-5]|90)[12]|J46$",
        r"exacerbation|(?<!without )status asthmaticus|acute asthma",
        EXACERBATION_CONCEPTS,
        exact=snomed(*SNOMED_EXACERBATIONS),
    ),
    CodeList(
        "status_asthmaticus", r"493[019]1|J45([2-5]|90)2|J46$", r"(?<!without )status asthmaticus"
    ),
    CodeList(
        "severe_persistent_asthma",
        "J455",
        "severe persistent",
        (4145356, 45768965),
        exact=snomed(*SNOMED_SEVERE),
    ),
    CodeList(
        "moderate_persistent_asthma",
        "J454",
        "moderate persistent",
        (4142738, 45768964),
        exact=snomed(*SNOMED_MODERATE),
    ),
)

COMORBIDITIES = (
    OBSTRUCTIVE,
    CodeList(
        "copd",
        r"49[12]\d{0,2}$|496$|J4[1-3]",
        "pulmonary emphysema",
        (261325, 258780),
        exact=snomed(87433001),
    ),
    CodeList(
        "airway_infection",
        r"46[0-6]\d{0,2}$|48[0-8]\d{0,2}$|J0|J1|J2[0-2]|U071",
        r"respiratory (tract )?infection|acute (bronchi|pharyng)|viral (sinus|pharyng)|common cold"
        r"|pneumonia\b|influenza\b|covid",
        (257011, 260139, 255848, 4266367, 40481087, 4112343, 37311061),
        exact=snomed(
            10509002, 195662009, 444814009, 43878008, 54150009, 840539006, 233604007, 6142004
        ),
    ),
    CodeList(
        "pneumonia", r"48[0-6]\d{0,2}$|J1[2-8]", r"pneumonia\b", (255848,), exact=snomed(233604007)
    ),
    CodeList(
        "influenza", r"48[78]\d{0,2}$|J09|J1[01]", r"influenza\b", (4266367,), exact=snomed(6142004)
    ),
    CodeList(
        "sinusitis",
        r"(461|473)\d?$|J01|J32",
        r"\w*sinusitis",
        (4283893, 257012, 40481087, 4294548),
        exact=snomed(36971009, 40055000, 75498004, 444814009),
    ),
    CodeList(
        "pregnancy",
        r"V2[23]\d{0,2}$|O09|Z3[34A]",
        "normal pregnancy",
        (4299535, 4217975),
        exact=snomed(72892002, 77386006),
    ),
    CodeList(
        "respiratory_failure",
        r"5188[134]$|J96",
        "respiratory failure",
        (319049,),
        exact=snomed(409622000, 65710008),
    ),
    CodeList(
        "allergic_rhinitis",
        r"477\d?$|J30[1-9]",
        "allergic rhinitis|hay fever",
        (257007, 4280726, 40486433, 4048171),
        exact=snomed(61582004, 232353008, 367498001, 446096008, 233683003),
    ),
    CodeList(
        "eczema",
        r"6918$|L20|L309",
        "eczema|atopic dermatitis",
        (133834, 133835),
        exact=snomed(24079001, 43116000),
    ),
    CodeList("anaphylaxis", r"995(0|6\d)$|T78[02]", "anaphyla", (441202,), exact=snomed(39579001)),
    CodeList("nasal_polyps", r"471\d?$|J33", "nasal polyp|polyp of nasal"),
    CodeList(
        "sleep_apnea",
        r"3272\d$|7805[137]$|G473",
        "sleep apnea",
        (313459, 442588),
        exact=snomed(73430006, 78275009),
    ),
    CodeList(
        "obesity",
        r"2780[013]$|E66[^3]|Z68[34]",
        "obes",
        (433736, 434005, 4060985, 4256640),
        exact=snomed(162864005, 408512008, 414916001),
    ),
    CodeList(
        "gastroesophageal_reflux",
        r"530[18]1$|K21",
        "(gastro-?)?o?esophageal reflux",
        (318800,),
        exact=snomed(235595009),
    ),
    CodeList(
        "anxiety_or_depression",
        r"3000\d$|3004$|296[23]\d$|311$|F3[23]|F341|F4[01]",
        "anxiety|depressive|major depression|panic disorder|dysthymi",
        (440383, 441542, 442077, 4152280, 4282096),
        exact=snomed(35489007, 370143000, 21897009, 80583007),
    ),
    CodeList(
        "substance_use",
        r"30[34]\d{0,2}$|305[02-9]\d?$|F1[0-689]",
        "(alcohol|opioid|cocaine|cannabis|drug|substance) (abuse|dependence|use disorder)",
    ),
    # ICD-9's accident codes E840 to E849 have one more digit than these.
    CodeList(
        "cystic_fibrosis",
        r"2770\d?$|E84(0|1[19]?|8|9)?$",
        "cystic fibrosis",
        (441267,),
        exact=snomed(190905008),
    ),
    CodeList("bronchopulmonary_dysplasia", r"7707$|P271", "bronchopulmonary dysplasia", (4283942,)),
    CodeList(
        "premature_birth",
        r"765([01]\d?|2[1-8])$|P07[23]",
        "prematurity|(premature|preterm) (infant|newborn|baby)",
    ),
    CodeList(
        "diabetes",
        r"250\d{0,2}$|E1[013]",
        "diabetes mellitus",
        (201820, 201826, 201254),
        exact=snomed(44054006, 46635009, 73211009),
    ),
    CodeList(
        "hypertension",
        r"40[1-5]\d{0,2}$|I1[0-5]",
        "essential hypertension|hypertensive (heart|renal|disorder)",
        (316866, 320128),
        exact=snomed(38341003, 59621000),
    ),
    CodeList(
        "heart_failure",
        r"428\d{0,2}$|I50",
        "heart failure",
        (316139, 319835),
        exact=snomed(84114007, 42343007, 88805009),
    ),
)

DIAGNOSES = DiagnosisLists(
    codes=ASTHMA_CODES,
    synonyms=ASTHMA_CONCEPTS,
    excluded=OBSTRUCTIVE,
    kinds=ASTHMA_KINDS,
    others=COMORBIDITIES,
    misnomers=CodeList("cardiac_asthma", names=r"\w*cardiac asthma"),
)

PROCEDURES = (
    CodeList(
        "spirometry",
        "(94010|94060|94070|94375)$",
        "spirometry",
        (4133840,),
        systems=BILLED,
        exact=snomed(127783003),
    ),
    CodeList(
        "nebulizer",
        "(94640|94644)$",
        "nebulizer therapy|inhalation treatment",
        (4206920,),
        systems=BILLED,
    ),
    CodeList(
        "chest_x_ray",
        r"710(10|20|4[5-8])$",
        "chest x-ray|radiologic examination, chest",
        (4163872,),
        systems=BILLED,
        exact=snomed(399208008),
    ),
    CodeList(
        "ventilation",
        r"(31500|9400[23]|9604|967[012])$|5A19[345]5Z|0BH1[78]EZ",
        "mechanical ventilation|endotracheal intubation|insertion of endotracheal",
        (4230167, 4013354),
        systems=BILLED,
    ),
)


READINGS = (
    MeasurementCode("BMI", loinc("bmi", "39156-5", 3038553), "kg/m²", 8, 120),
    percent("Oxygen saturation", loinc("oxygen", "59408-5|2708-6", 40762499, 3016502), 40, 100),
    MeasurementCode("Respiratory rate", loinc("breaths", "9279-1", 3024171), "a minute", 4, 100),
    MeasurementCode("Heart rate", loinc("pulse", "8867-4", 3027018), "a minute", 20, 260),
    MeasurementCode(
        "Systolic pressure",
        loinc("systolic", "8480-6", 3004249),
        "mm Hg",
        40,
        300,
        scales={"mm_hg": 1, "kpa": 7.5},
    ),
    MeasurementCode(
        "Eosinophils",
        loinc("eosinophils", "711-2|26449-9", 3028615, 3013115),
        "cells/µL",
        0,
        50_000,
        small=10,
        factor=1000,
        scales={"per_ul": 1, "thousand_per_ul": 1000},
    ),
    MeasurementCode(
        "Total IgE",
        loinc("ige", "19113-0", 3005322),
        "IU/mL",
        0,
        100_000,
        scales={"iu_per_l": 0.001, "ng_per_ml": 1 / 2.4},
    ),
    percent("FEV1, share of predicted", loinc("fev1", "20152-5", 3011708), 10, 180),
    percent("FEV1/FVC", loinc("fev1_fvc", "19926-5", 3011505), 10, 100),
    MeasurementCode("Asthma Control Test", loinc("control_test", "82668-5"), "", 5, 25),
)
