"""Visits. An ED visit that becomes a stay is one hospital visit, tagged both `ed` and `stay`."""

from cohorts.records.catalog.definitions import distinct, share, summary, total
from cohorts.records.catalog.forms import amount, count, days_since, never_protective, only_shown

VISITS = (
    *never_protective(
        count("ed_visits", "ED visits", "visit ed"),
        count("ed_visits_90_days", "ED visits", "visit ed", days=90),
        count("asthma_ed_visits", "ED visits with asthma", "visit ed asthma"),
        count("principal_asthma_ed_visits", "ED visits mainly for asthma", "visit ed principal"),
        count("ed_admissions", "admissions from the ED", "visit ed stay"),
        count("ed_sites", "different EDs visited", "visit ed", distinct("site")),
        days_since("days_since_ed_visit", "ED visit", "visit ed"),
        count("inpatient_stays", "hospital stays", "visit stay"),
        count("inpatient_stays_90_days", "hospital stays", "visit stay", days=90),
        count("asthma_inpatient_stays", "hospital stays with asthma", "visit stay asthma"),
        count("principal_asthma_stays", "hospital stays mainly for asthma", "visit stay principal"),
        amount("inpatient_days", "time in the hospital", "days", "visit stay", total("value")),
        amount("longest_stay_days", "longest hospital stay", "days", "visit stay", summary("max")),
        days_since("days_since_inpatient_stay", "admission", "visit stay"),
        count("hospital_visits", "ED visits or stays", "visit hospital"),
        count("asthma_hospital_visits", "ED visits or stays with asthma", "visit hospital asthma"),
        days_since(
            "days_since_asthma_hospital_visit",
            "ED visit or stay with asthma",
            "visit hospital asthma",
        ),
        # The first paper's term: a hospital visit with asthma, or any visit mainly for it.
        count("major_asthma_visits", "major visits for asthma", "visit major"),
    ),
    count("outpatient_visits", "outpatient visits", "visit outpatient"),
    count("outpatient_visits_90_days", "outpatient visits", "visit outpatient", days=90),
    count("asthma_outpatient_visits", "outpatient visits with asthma", "visit outpatient asthma"),
    days_since("days_since_outpatient_visit", "outpatient visit", "visit outpatient"),
    count("urgent_care_visits", "urgent care visits", "visit urgent"),
    count("telehealth_visits", "telehealth visits", "visit telehealth"),
    only_shown(count("all_visits", "visits of any kind", "visit")),
    *never_protective(
        count("providers_seen", "different providers seen", "visit", distinct("provider")),
        count("care_sites", "different places of care", "visit", distinct("site")),
    ),
    only_shown(
        amount("average_stay_days", "average hospital stay", "days", "visit stay", summary("mean"))
    ),
    only_shown(
        amount("ed_visit_percent", "the share of visits made to the ED", "%", "visit", share("ed"))
    ),
)
