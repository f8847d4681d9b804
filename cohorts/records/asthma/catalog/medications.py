"""Medications. Each record counts as an order, be it written, filled or given."""

from cohorts.records.catalog.definitions import distinct, share, total
from cohorts.records.catalog.forms import (
    amount,
    count,
    days_since,
    needs_names,
    on_record,
    only_shown,
)

ASTHMA = "drug asthma_drug"
STEROID = "drug systemic_steroid"
UNITS, PRODUCTS, PRESCRIBERS = total("value"), distinct("item"), distinct("provider")

MEDICATIONS = (
    only_shown(count("asthma_medication_orders", "asthma medication orders", ASTHMA)),
    count("distinct_asthma_medications", "different asthma medications", ASTHMA, PRODUCTS),
    only_shown(
        count("asthma_medication_units", "units of asthma medication ordered", ASTHMA, UNITS)
    ),
    count("asthma_prescribers", "different prescribers of asthma medication", ASTHMA, PRESCRIBERS),
    only_shown(
        count("asthma_medication_refills", "asthma refills authorized", ASTHMA, total("refills"))
    ),
    count("systemic_steroid_orders", "systemic steroid orders", STEROID),
    count("systemic_steroid_orders_90_days", "systemic steroid orders", STEROID, days=90),
    count("systemic_steroid_units", "units of systemic steroids ordered", STEROID, UNITS),
    count("systemic_steroid_days", "days of systemic steroids", STEROID, total("supply")),
    days_since("days_since_systemic_steroid", "systemic steroid order", STEROID),
    count("saba_orders", "rescue inhaler (SABA) orders", "drug saba"),
    count("saba_orders_90_days", "rescue inhaler (SABA) orders", "drug saba", days=90),
    count("saba_units", "units of rescue inhaler (SABA) ordered", "drug saba", UNITS),
    days_since("days_since_saba", "rescue inhaler (SABA) order", "drug saba"),
    count("sama_orders", "ipratropium (SAMA) orders", "drug sama"),
    count("nebulized_medication_orders", "nebulized medication orders", "drug nebulized"),
    count("controller_orders", "controller medication orders", "drug controller"),
    count("controller_days", "days of controller supplied", "drug controller", total("supply")),
    days_since("days_since_controller", "controller order", "drug controller"),
    amount(
        "controller_percent",
        "the controller share of controller and rescue orders",
        "%",
        "drug controller_or_rescue",
        share("controller"),
    ),
    count("ics_orders", "inhaled steroid orders", "drug ics"),
    count("ics_laba_orders", "inhaled steroid and LABA combination orders", "drug ics laba"),
    count("laba_orders", "orders for a LABA without a steroid", "drug laba_alone"),
    count("lama_orders", "long-acting muscarinic antagonist (LAMA) orders", "drug lama"),
    count("leukotriene_modifier_orders", "leukotriene modifier orders", "drug leukotriene"),
    count("mast_cell_stabilizer_orders", "mast cell stabilizer orders", "drug mast_cell"),
    count("theophylline_orders", "theophylline orders", "drug xanthine"),
    count("biologic_orders", "asthma biologic orders", "drug biologic"),
    count("nasal_steroid_orders", "nasal steroid orders", "drug nasal_steroid"),
    *needs_names(
        count("antihistamine_orders", "antihistamine orders", "drug antihistamine"),
        count("antibiotic_orders", "antibiotic orders", "drug antibiotic"),
        count("beta_blocker_orders", "beta blocker orders", "drug beta_blocker"),
        count("nsaid_orders", "NSAID orders", "drug nsaid"),
        count("opioid_orders", "opioid orders", "drug opioid"),
        on_record("flu_vaccine", "a flu vaccine", "drug flu_vaccine", ever=False),
    ),
    count("distinct_medications", "different medications of any kind", "drug", PRODUCTS),
    count("prescribers", "different prescribers of any medication", "drug", PRESCRIBERS),
)
