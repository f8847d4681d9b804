"""Drug classes, from what a product holds and how it is given.

An ingredient alone does not settle a class: fluticasone is an asthma controller when inhaled, and
not in a nasal spray or a cream.
"""

from dataclasses import replace

from cohorts.records.codes.lists import Code, CodeList, mapped_tags_in, tags_in

INGREDIENTS = (
    CodeList(
        "saba",
        names=r"(lev)?albuterol|(levo)?salbutamol|terbutaline|pirbuterol|metaproterenol|fenoterol"
        r"|orciprenaline|bitolterol|isoetharine|proair|ventolin|proventil|xopenex|duoneb|combivent|airsupra",
        concepts=(1154343, 1192218, 1236744, 1125449, 1123995),
    ),
    CodeList("sama", names="ipratropium|oxitropium|atrovent|duoneb|combivent", concepts=(1112921,)),
    CodeList(
        "laba",
        names=r"salmeterol|(ar)?formoterol|vilanterol|indacaterol|olodaterol|serevent|brovana"
        r"|advair|wixela|airduo|symbicort|dulera|breo\b|trelegy",
        concepts=(1137529, 1196677, 1111220, 43532539, 40240664, 45775116),
    ),
    CodeList(
        "lama",
        names="tiotropium|umeclidinium|aclidinium|revefenacin|spiriva|incruse|trelegy",
        concepts=(1106776, 44785907, 42873639),
    ),
    CodeList("lama_if_inhaled", names="glycopyrr"),
    CodeList(
        "airway_steroid",
        names=r"fluticasone|budesonide|becl\w+asone|mometasone|ciclesonide|flunisolide|triamcinolone"
        r"|flovent|pulmicort|qvar|asmanex|alvesco|arnuity|flonase|nasonex|airsupra"
        r"|advair|wixela|airduo|symbicort|dulera|breo\b|trelegy",
        concepts=(1149380, 939259, 1115572, 905233, 902938, 1196514, 903963),
    ),
    CodeList(
        "systemic_steroid",
        names=r"prednisone|(methyl)?prednisolone|dexamethasone|medrol|decadron|orapred",
        concepts=(1551099, 1550557, 1506270, 1518254),
    ),
    CodeList(
        "steroid_if_systemic",
        names="(hydro)?cortisone|betamethasone|triamcinolone|deflazacort",
        concepts=(975125, 1507705, 920458, 903963),
    ),
    CodeList("leukotriene", names=r"\w+lukast|zileuton|singulair", concepts=(1154161, 1111706)),
    CodeList("mast_cell_if_inhaled", names="cromolyn|cromogl|nedocromil", concepts=(1152631,)),
    CodeList("xanthine", names="(theo|amino|dy)phylline|doxofylline", concepts=(1237049, 1105775)),
    CodeList(
        "biologic",
        names="(omaliz|mepoliz|resliz|benraliz|dupil|tezepel)umab|xolair|nucala|fasenra|dupixent",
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
    CodeList("flu_vaccine", names=r"(?<!haemophilus )influenza\b", concepts=(40213153, 40213154)),
)

# The first that fits wins, as a nasal spray is often recorded as inhaled and an inhaler as oral.
ROUTES = (
    CodeList("nasal", "", r"(intra)?nasal|nostril|nose|nas$|flonase|nasonex", (4262914,)),
    CodeList(
        "local",
        names=r"topical|cream|ointment|lotion|gel\b|foam|shampoo|paste|cutaneous|transdermal|tp$"
        r"|ophthalm|eyes?\b|otic|ears?\b|rectal|enema|suppos|vaginal|intra-?(artic|vitr|lesion)",
        concepts=(4263689, 4184451, 4023156, 4290759, 4057765, 4262099, 4006860, 4157758, 4302785),
    ),
    CodeList(
        "inhaled",
        names=r"inh|neb|respiratory|hfa|diskus|ellipta|ih$|flovent|pulmicort|qvar|asmanex|alvesco",
        concepts=(40486069, 45956874),
    ),
    CodeList(
        "systemic",
        names=r"oral|tab|capsule|syrup|inject|syringe|intra(ven|musc)|subcut|(po|iv|im)\b",
        concepts=(4132161, 4171047, 4302612, 4142048, 4167540, 4132711),
    ),
)
NEBULIZED = CodeList("nebulized", names=r"neb|duoneb|inhal\w+ (solution|suspension)")


def _product(name: str, rxnorm: str, *concepts: int) -> CodeList:
    return CodeList(name, f"({rxnorm})$", concepts=concepts)


# Common US products, for extracts that name no drug.
PRODUCTS = (
    _product("albuterol inhaler", "745679|745752|746763|859088|2123111", 1511248, 19131111),
    _product("albuterol inhalation solution", "245314|35113[67]|630208", 1154380, 19123989),
    _product("albuterol and ipratropium inhalation solution", "1437702", 43560451),
    _product("ipratropium inhalation solution", "836358", 1113076),
    _product("fluticasone inhaler", "89599[469]|89600[146]", 40169216, 40169217, 40169231),
    _product("fluticasone and salmeterol inhaler", "896209", 40169281),
    _product("budesonide and formoterol inhaler", "1246288|124630[46]"),
    _product("budesonide inhalation suspension", "349094|351109"),
    _product("tiotropium inhaler", "485032", 19121580),
    _product("fluticasone nasal spray", "1797907"),
    _product("montelukast tablet", "200224|242438|311759"),
    _product("prednisone tablet", "19814[58]|31261[57]", 1551170, 1551192),
    _product("prednisolone oral solution", "283077"),
    _product("methylprednisolone tablet", "259966|762675"),
)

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
    code = replace(code, name=code.name or product_name(code))
    held = tags_in(INGREDIENTS, code)
    route = _route(code) or ("inhaled" if held & INHALED else "")
    tags = {each for ingredient in held if (each := _class_of(ingredient, route))}
    if not tags and (not (held or code.name) or ("airway_steroid" in held and not route)):
        return {"unread"}
    if tags & {"ics", *INHALED} and _nebulized(code):
        tags.add("nebulized")
    return tags | _groups(tags)


def product_name(code: Code) -> str:
    """The listed product, unless only a source value says so and the concept disagrees."""
    name = min(mapped_tags_in(PRODUCTS, code), default="")
    held = tags_in(INGREDIENTS, code.mapped or Code())
    return name if held <= tags_in(INGREDIENTS, Code(name=name)) else ""


def _route(code: Code) -> str | None:
    given = Code(frozenset([code.qualifier]), name=code.qualifier_name)
    return next((each.tag for each in ROUTES if each.has(code) or each.has(given)), None)


def _nebulized(code: Code) -> bool:
    return NEBULIZED.has(code) or NEBULIZED.has(Code(name=code.qualifier_name))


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
