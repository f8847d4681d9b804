"""Names for drugs that come as an NDC or an RxNorm code, with no vocabulary to look them up in."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from cohorts.records.codes.lists import ANY_SYSTEM, Spelling

NDC, RXNORM = "NDC", "RxNorm"
NDC_OR_RXNORM = "NDC or RxNorm"
DASHED = re.compile(r"(\d{4,5})-(\d{3,4})(-\d{1,2})?")
# Shorter numbers are far more often a site's own than RxNorm's codes of ingredients.
BARE_NUMBER = re.compile(r"\d{6,10}")
PLAINLY_AN_NDC = re.compile(r"\d{11}|\d{4,5}-\d{3,4}-\d{1,2}")


@dataclass(frozen=True)
class Products:
    """Each line of the file has a name, its RxNorm codes, and its NDCs without their last part.

    That part tells the package, so a product is known in every size.
    """

    path: Path

    def name(self, spelling: Spelling) -> str | None:
        value, system = spelling
        if system == ANY_SYSTEM and (BARE_NUMBER.fullmatch(value) or is_drug_code(spelling)):
            system = NDC_OR_RXNORM
        if system in (RXNORM, NDC_OR_RXNORM) and (RXNORM, value) in self._names:
            return self._names[RXNORM, value]
        is_ndc = system in (NDC, NDC_OR_RXNORM)
        return self._names.get((NDC, self._product(value))) if is_ndc else None

    def _product(self, ndc: str) -> str:
        """The labeler's five digits and the product's four."""
        if dashed := DASHED.fullmatch(ndc):
            return dashed[1].zfill(5) + dashed[2].zfill(4)
        # Ten digits do not show their layout, but a labeler mostly keeps to one.
        if len(ndc) == 10 and ndc[0] != "0":
            short = f"{ndc[:5]}0{ndc[5:8]}"
            is_short = ndc[:5] not in self._long_labelers and (NDC, short) in self._names
            return short if is_short else ndc[:9]
        return ndc.zfill(11)[:9] if len(ndc) <= 11 else ""

    @cached_property
    def _long_labelers(self) -> set[str]:
        """Those that mostly give a product four digits, and a package one."""
        lead: Counter[str] = Counter()
        for system, code in self._names:
            if system == NDC:
                lead[code[:5]] += -1 if code[5] == "0" else 1
        return set(+lead)

    @cached_property
    def _names(self) -> dict[tuple[str, str], str]:
        rows = (line.split("\t") for line in self.path.read_text(encoding="utf-8").splitlines())
        return {
            (system, code): name
            for name, rxcuis, ndcs in rows
            for system, codes in ((RXNORM, rxcuis), (NDC, ndcs))
            for code in codes.split()
        }


def is_drug_code(spelling: Spelling) -> bool:
    """Whether it is known to be an NDC or an RxNorm code, and not a site's own."""
    value, system = spelling
    if system == ANY_SYSTEM:
        return PLAINLY_AN_NDC.fullmatch(value) is not None and value.strip("0-") != ""
    return system in (NDC, RXNORM, NDC_OR_RXNORM) and re.search("[1-9]", value) is not None
