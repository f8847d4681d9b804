"""Derives cohorts/records/asthma/products.tsv: `python -m tools.drug_products FOLDER`.

The folder has the products with an asthma drug or a corticosteroid in them, in every route:

    ndc_fda*.csv     ndc11, substances, form, route    from the FDA's NDC Directory
    ndc_rxnorm*.csv  ndc11, name                       from the NLM's RxNorm
    rxnorm*.csv      rxcui, name                       from the NLM's RxNorm

The table keeps only names and codes. Classes come from the names, by asthma/drugs.py.
"""

import csv
import re
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

from cohorts.records.asthma.drugs import PRODUCTS, drug_tags
from cohorts.records.codes.lists import Code

# Generics that are newer than the sources' albuterol, by labeler and product. Model-labelled.
LATER = {
    "albuterol inhaler": ("000540742", "007817296", "458020088", "681800963", "690970142"),
    "albuterol inhalation solution": ("762040010",),
}
ALBUTEROL = "435"  # The ingredient, which the sources lack.
# The first that fits wins. Labelers call some inhalers oral, and list many routes for one vial.
FDA_ROUTES = {
    "RESPIRATORY|BRONCHIAL|ORAL .*(AEROSOL|INHALANT|POWDER)": "inhalation",
    "INTRAMUSCULAR|INTRAVENOUS": "",
    "OTIC": "otic",
    "OCULAR": "ophthalmic",
    "DENTAL|BUCCAL|DRESSING": "topical",
}


def derive(folder: Path) -> str:
    codes: dict[str, tuple[set[str], set[str]]] = defaultdict(lambda: (set(), set()))
    for row in _rows(folder, "rxnorm*.csv"):
        codes[_rxnorm_name(row["name"])][0].add(row["rxcui"])
    codes["albuterol"][0].add(ALBUTEROL)
    # A kit's directory entry does not say how its steroid is given.
    fda = [row for row in _rows(folder, "ndc_fda*.csv") if row["form"] != "KIT"]
    names = {product: name for name, products in LATER.items() for product in products}
    names |= _by_product([(row["ndc11"], _fda_name(row)) for row in fda])
    names |= _by_product(
        [(row["ndc11"], _rxnorm_name(row["name"])) for row in _rows(folder, "ndc_rxnorm*.csv")]
    )
    for product, name in names.items():
        codes[name][1].add(product)
    return "".join(
        f"{name}\t{' '.join(sorted(rxcuis))}\t{' '.join(sorted(products))}\n"
        for name, (rxcuis, products) in sorted(codes.items())
    )


def _rows(folder: Path, pattern: str) -> Iterator[dict[str, str]]:
    for path in sorted(folder.glob(pattern)):
        yield from csv.DictReader(path.read_text(encoding="utf-8").splitlines())


def _by_product(packages: list[tuple[str, str]]) -> dict[str, str]:
    """Each product's commonest name. One whose packages differ in class is left out."""
    names: dict[str, Counter[str]] = defaultdict(Counter)
    for ndc, name in sorted(packages):
        names[ndc[:9]][name] += 1
    return {
        product: counts.most_common(1)[0][0]
        for product, counts in names.items()
        if len({frozenset(drug_tags(Code(name=name))) for name in counts}) == 1
    }


def _rxnorm_name(name: str) -> str:
    """Without the size of the package, since one name stands for every size."""
    name = re.sub(r"^\{\d+ \(([^()]*)\) \} Pack.*", r"\1", name)
    return re.sub(r"^(nda\d+ )?[\d.]+ (actuat|ml) ", "", name.lower())


def _fda_name(row: dict[str, str]) -> str:
    given = f"{row['route']} {row['form']}"
    routes = (route for words, route in FDA_ROUTES.items() if re.search(words, given))
    route = next(routes, row["route"].split(";")[0])
    substances = " / ".join(each.strip() for each in row["substances"].split(";"))
    return " ".join(f"{substances} {route} {row['form'].split(',')[0]}".lower().split())


if __name__ == "__main__":
    PRODUCTS.path.write_text(derive(Path(sys.argv[1])), encoding="utf-8")
