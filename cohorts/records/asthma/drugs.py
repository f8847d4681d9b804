"""Drug classes, from what a product holds and how it is given.

An ingredient alone does not settle a class: fluticasone is an asthma controller when inhaled, and
not in a nasal spray or a cream.
"""

from dataclasses import replace
from pathlib import Path

from cohorts.records.codes.care import SEASONAL_FLU_VACCINES
from cohorts.records.codes.lists import ANY_SYSTEM, Code, CodeList, snomed, tags_in
from cohorts.records.codes.mapping import Choice
from cohorts.records.codes.products import Products, is_drug_code

INGREDIENTS = (
    CodeList(
        "saba",
        names=r"(lev)?albuterol|(levo)?salbutamol|terbutaline|pirbuterol|metaproterenol|fenoterol"
        r"|orciprenaline|bitolterol|isoetharine|proair|ventolin|proventil|xopenex|duoneb|combivent"
        r"|airsupra|accuneb|maxair",
        concepts=(1154343, 1192218, 1236744, 1125449, 1123995),
    ),
    CodeList("sama", names="ipratropium|oxitropium|atrovent|duoneb|combivent", concepts=(1112921,)),
    CodeList(
        "laba",
        names=r"salmeterol|(ar)?formoterol|vilanterol|indacaterol|olodaterol|serevent|brovana"
        r"|advair|wixela|airduo|symbicort|dulera|breo\b|trelegy|breyna|breztri|anoro|stiolto"
        r"|bevespi|duaklir|utibron|perforomist|foradil|striverdi|arcapta",
        concepts=(1137529, 1196677, 1111220, 43532539, 40240664, 45775116),
    ),
    CodeList(
        "lama",
        names="tiotropium|umeclidinium|aclidinium|revefenacin|spiriva|incruse|trelegy|breztri|anoro"
        "|stiolto|bevespi|duaklir|utibron|tudorza|yupelri|lonhala|seebri",
        concepts=(1106776, 44785907, 42873639),
    ),
    CodeList("lama_if_inhaled", names="glycopyrr"),
    CodeList(
        "airway_steroid",
        names=r"fluticasone|budesonide|becl\w+asone|mometasone|ciclesonide|flunisolide|triamcinolone"
        r"|flovent|pulmicort|qvar|asmanex|alvesco|arnuity|flonase|nasonex|airsupra"
        r"|advair|wixela|airduo|symbicort|dulera|breo\b|trelegy|breyna|breztri|armonair|aerospan"
        r"|nasacort|rhinocort|qnasl|beconase|omnaris|zetonna|xhance|dymista",
        concepts=(1149380, 939259, 1115572, 905233, 902938, 1196514, 903963),
    ),
    CodeList(
        "systemic_steroid",
        names=r"prednisone|prednisolone|methylpred|dexamethasone|medrol|decadron|orapred|deltasone"
        r"|rayos|prelone|pediapred|millipred|solumedrol",
        concepts=(1551099, 1550557, 1506270, 1518254),
    ),
    CodeList(
        "steroid_if_systemic",
        names="(hydro)?cortisone|betamethasone|triamcinolone|deflazacort|cortef|celestone",
        concepts=(975125, 1507705, 920458, 903963),
    ),
    CodeList(
        "leukotriene",
        names=r"\w+lukast|zileuton|singulair|accolate|zyflo",
        concepts=(1154161, 1111706),
    ),
    CodeList("mast_cell_if_inhaled", names="cromolyn|cromogl|nedocromil", concepts=(1152631,)),
    CodeList(
        "xanthine",
        names="(theo|amino|dy)phylline|doxofylline|theo-24|elixophyllin",
        concepts=(1237049, 1105775),
    ),
    CodeList(
        "biologic",
        names="(omaliz|mepoliz|resliz|benraliz|dupil|tezepel)umab|xolair|nucala|fasenra|dupixent"
        "|cinqair|tezspire",
        concepts=(1110942, 35606631, 35603983, 792993, 1593467),
    ),
    CodeList(
        "antihistamine",
        names="(levo)?cetirizine|(des)?loratadine|fexofenadine|diphenhydramine|chlorpheniramine",
        concepts=(1149196, 1107830, 1153428, 1129625),
    ),
    CodeList(
        "antibiotic",
        names=r"\w+(cillin|thromycin|floxacin|cycline)|ce(f|ph)[a-z]{5,}|clindamycin|sulfamethox",
        concepts=(1713332, 1734104, 1738521),
    ),
    CodeList("beta_blocker", names=r"\w{2,}olol|carvedilol|labetalol", concepts=(1307046, 1314002)),
    CodeList(
        "nsaid",
        names="ibuprofen|naproxen|aspirin|ketorolac|diclofenac|meloxicam|indomethacin|celecoxib",
        concepts=(1177480, 1115008, 1112807),
    ),
    CodeList(
        "opioid",
        names=r"(oxy|hydro)(codone|morphone)|morphine|codeine|fentanyl|tramadol|methadone",
        concepts=(1124957, 1174888, 1110410, 1103314),
    ),
    CodeList(
        "flu_vaccine",
        names=r"(?<!haemophilus )influenza\b",
        concepts=(40213153, 40213154),
        exact=SEASONAL_FLU_VACCINES,
    ),
)

# The first that fits wins, as a nasal spray is often recorded as inhaled and an inhaler as oral.
ROUTES = (
    CodeList(
        "nasal",
        names=r"(intra)?nasal|nostril|nose|nas$|^nu$|flonase|nasonex|nasacort|rhinocort|qnasl"
        r"|beconase|omnaris|zetonna|xhance|dymista|ipratropium\D*0\.0[36] ?%",
        concepts=(4262914,),
        exact=snomed(46713006),
    ),
    CodeList(
        "local",
        names=r"topical|cream|crm\b|oint|lotion|gel\b|foam|shampoo|paste|cutaneous|transdermal|tp$"
        r"|oph?th|eyes?\b|otic|ears?\b|rectal|enema|suppos|vaginal|intra-?(artic|vitr|lesion|ocul)"
        r"|implant|hexacetonide|zilretta|triesence|xipere|dexycu|^(o[sdu]|pr|top)$",
        concepts=(4263689, 4184451, 4023156, 4290759, 4057765, 4262099, 4006860, 4157758, 4302785),
        exact=snomed(6064005, 54485002, 10547007, 37161004, 16857009, 12130007),
    ),
    CodeList(
        "inhaled",
        names=r"inh|neb|respiratory|hfa|diskus|ellipta|ih$|flovent|pulmicort|qvar|asmanex|alvesco"
        r"|mdi\b|\w+haler|respule|arnuity|armonair|aerospan",
        concepts=(40486069, 45956874),
        exact=snomed(447694001),
    ),
    CodeList(
        "systemic",
        names=r"oral|tab|capsule|syrup|inject|syringe|intra(ven|musc)|subcut|(po|iv|im)\b",
        concepts=(4132161, 4171047, 4302612, 4142048, 4167540, 4132711),
        exact=snomed(26643006, 47625008, 78421000, 34206005),
    ),
)
NEBULIZED = CodeList(
    "nebulized", names=r"neb|duoneb|accuneb|respule|inhal\w+ (solution|suspension)"
)
# Where no route is given, only a steroid for the eye, the ear or the skin is named so.
LOCAL_STEROID = CodeList(
    "local",
    names=r"\d+ ?%|drops?\b|\w+(mycin|micin|floxacin)|polymyxin|sulfacetamide|prednisolone acetate",
)
PRODUCTS = Products(Path(__file__).with_name("products.tsv"))

# Common US products, for extracts that have only a drug's concept.
CONCEPTS = (
    CodeList("albuterol inhaler", concepts=(1511248, 19131111)),
    CodeList("albuterol inhalation solution", concepts=(1154380, 19123989)),
    CodeList("albuterol and ipratropium inhalation solution", concepts=(43560451,)),
    CodeList("ipratropium inhalation solution", concepts=(1113076,)),
    CodeList("fluticasone inhaler", concepts=(40169216, 40169217, 40169231)),
    CodeList("fluticasone and salmeterol inhaler", concepts=(40169281,)),
    CodeList("tiotropium inhaler", concepts=(19121580,)),
    CodeList("prednisone tablet", concepts=(1551170, 1551192)),
)

CHOICES = {
    key: Choice(label, Code(name=like))
    for key, label, like in (
        ("saba", "Rescue inhaler (SABA)", "albuterol inhaler"),
        ("saba_nebulized", "SABA, nebulized", "albuterol nebulizer"),
        ("sama", "Ipratropium (SAMA)", "ipratropium inhaler"),
        ("saba_sama", "SABA with ipratropium", "albuterol ipratropium inhaler"),
        ("saba_ics", "SABA with an inhaled steroid", "albuterol budesonide inhaler"),
        ("ics", "Inhaled steroid", "fluticasone inhaler"),
        ("ics_laba", "Inhaled steroid with a LABA", "fluticasone salmeterol inhaler"),
        ("ics_laba_lama", "Inhaled steroid with a LABA and a LAMA", "trelegy inhaler"),
        ("laba", "LABA", "salmeterol inhaler"),
        ("lama", "LAMA", "tiotropium inhaler"),
        ("laba_lama", "LABA with a LAMA", "olodaterol tiotropium inhaler"),
        ("systemic_steroid", "Systemic steroid", "prednisone"),
        ("leukotriene", "Leukotriene modifier", "montelukast"),
        ("mast_cell", "Mast cell stabilizer", "cromolyn inhaler"),
        ("theophylline", "Theophylline", "theophylline"),
        ("biologic", "Asthma biologic", "omalizumab"),
        ("nasal_steroid", "Nasal steroid", "fluticasone nasal"),
        ("antihistamine", "Antihistamine", "cetirizine"),
        ("antibiotic", "Antibiotic", "amoxicillin"),
        ("beta_blocker", "Beta blocker", "metoprolol"),
        ("nsaid", "NSAID", "ibuprofen"),
        ("opioid", "Opioid", "morphine"),
        ("flu_vaccine", "Flu vaccine", "influenza vaccine"),
    )
}

INHALED = {"saba", "sama", "laba", "lama"}
CONTROLLERS = {"ics", "laba", "lama", "leukotriene", "mast_cell", "xanthine", "biologic"}
RELIEVERS = {"saba", "sama", "systemic_steroid"}
BY_ROUTE = {
    "airway_steroid": {"inhaled": "ics", "nasal": "nasal_steroid"},
    "lama_if_inhaled": {"inhaled": "lama"},
    "mast_cell_if_inhaled": {"inhaled": "mast_cell"},
    "steroid_if_systemic": {"systemic": "systemic_steroid"},
}


def drug_tags(code: Code) -> set[str]:
    """A standard code that `PRODUCTS` lacks is `unnamed`: no asthma drug, but maybe any other."""
    code = replace(code, name=f"{product_name(code)} {code.name}".strip())
    held = tags_in(INGREDIENTS, code)
    if not (held or code.name):
        return {"unnamed" if any(map(is_drug_code, code.spellings)) else "unread"}
    route = _route(code) or _usual_route(code, held)
    if route == "systemic" and held & {"laba", "lama"} and "capsule" in code.name:
        route = "inhaled"  # Their capsules go in an inhaler.
    tags = {each for ingredient in held if (each := _class_of(ingredient, route))}
    if not tags and "airway_steroid" in held and not route:
        return {"unread"}
    if tags & {"ics", *INHALED} and _is(NEBULIZED, code):
        tags.add("nebulized")
    return tags | _groups(tags)


def product_name(code: Code) -> str:
    """The listed product that its codes stand for, unless its name or concept says otherwise.

    A source may give codes for the product and for each ingredient. The most telling wins.
    """
    held = tags_in(INGREDIENTS, code)
    sure = [each for each in code.spellings if each.system != ANY_SYSTEM or is_drug_code(each)]
    coded = sure if code.name and not held else code.spellings
    names = sorted(set(filter(None, map(PRODUCTS.name, coded))))
    products = [name for name in names if _route(Code(name=name))]
    found = sorted(products, key=lambda name: -len(_held_by(name))) or [" / ".join(names)]
    by_concept = tags_in(CONCEPTS, code)
    needed = held.union(*map(_held_by, by_concept))
    return next((name for name in (*found, *by_concept) if name and needed <= _held_by(name)), "")


def _held_by(name: str) -> set[str]:
    return tags_in(INGREDIENTS, Code(name=name))


def _route(code: Code) -> str | None:
    return next((each.tag for each in ROUTES if _is(each, code)), None)


def _usual_route(code: Code, held: set[str]) -> str:
    if held & INHALED:
        return "inhaled"
    return "local" if any("steroid" in each for each in held) and LOCAL_STEROID.has(code) else ""


def _is(given: CodeList, code: Code) -> bool:
    return given.has(code) or given.has(code.qualifier_code)


def _class_of(ingredient: str, route: str) -> str | None:
    if ingredient in BY_ROUTE:
        return BY_ROUTE[ingredient].get(route)
    if ingredient in INHALED:
        return ingredient if route == "inhaled" else None
    if ingredient == "systemic_steroid":
        return ingredient if route in ("systemic", "") else None
    return None if route == "local" else ingredient


def _groups(tags: set[str]) -> set[str]:
    laba_alone = "laba" in tags and "ics" not in tags
    controller = bool(tags & CONTROLLERS) and "saba" not in tags and not laba_alone
    groups = {
        "asthma_drug": bool(tags & (CONTROLLERS | RELIEVERS)),
        "controller": controller,
        "controller_or_rescue": controller or "saba" in tags,
        "laba_alone": laba_alone,
    }
    return {group for group, belongs in groups.items() if belongs}
