"""The picker against a slow twin that looks at every rule, one at a time."""

import math

from rules import picking
from rules.explainer import Explainer
from rules.knowledge import resolve, suggested_knowledge
from rules.picking import IDLE
from tests.examples import example_findings


def picked_slowly(explainer, matches, row):
    rule_set, risk = explainer.rule_set, matches.risk[row]
    rate, base = rule_set.expected_rate, rule_set.binning.base.rate
    same = matches.drivers.same_fact.to_dict()
    weight = {name: matches.weight(row, name) for name in rule_set.binning.items_of}
    fitting = {n: rule_set.features_in(n) for n in matches.fitting(row) if n in explainer.allowed}
    credible = [n for n in fitting if rate[n] <= 2 * risk]
    will_do = any(rate[n] >= (base + risk) / 2 for n in credible) or len(credible) == len(fitting)
    rules = credible if will_do else list(fitting)
    explaining = {n for n in rules if rate[n] >= (base + risk) / 2}

    held = {name for n in rules for name in fitting[n]}
    drivers = [max((name for name in weight if name in held), key=weight.get)]
    share = {name: each / max(weight[drivers[0]], 0.001) for name, each in weight.items()}
    for name in sorted(weight, key=lambda name: -weight[name]):
        if name in held and share[name] >= IDLE and not any(same[name][d] for d in drivers):
            drivers.append(name)
    large = [name for name in drivers if share[name] >= 0.5][:8]
    picked, shown, room = [], [], max(5, len(large))

    def said(name):
        return any(same[name][other] for other in shown)

    def clean(pool):
        return [n for n in pool if all(name in drivers and not said(name) for name in fitting[n])]

    def worth(name):
        own = share[name] - max([IDLE, *(share[each] for each in drivers[room:])])
        own += picking.WORTH_OF_LARGE * (name in large)
        if name not in drivers:
            own = min(share[name], IDLE) - 2 * IDLE - picking.COST_OF_LOWERING * (weight[name] < 0)
            own -= picking.COST_OF_RESTATING * any(same[name][each] for each in drivers)
        return min(own, -IDLE - picking.COST_OF_RESTATING) if said(name) else own

    def understating(rule):
        counts, items = rule_set.binning.counts, rule_set.binning.items
        return picking.COST_OF_UNDERSTATING * sum(
            any(
                row in matches.with_item[other] and counts[other].matched < counts[item].matched
                for other in rule_set.binning.items_of[items[item].feature]
            )
            for item in rule_set.items_in(rule)
        )

    def candidates():
        if not picked:
            pool = [n for n in rules if drivers[0] in fitting[n]]
            pool = [n for n in pool if n in explaining] or pool
            return clean(pool) or pool
        short = [n for n in rules if len(shown) + len(fitting[n]) <= room]
        if explaining and explaining.isdisjoint(picked):
            pool = [n for n in short if n in explaining] or sorted(explaining)
            return clean(pool) or pool
        notable = [n for n in short if rate[n] / (1 - rate[n]) >= 1.5 * base / (1 - base)]
        return clean(notable) if will_do else []

    while len(picked) < 3 and (pool := candidates()):
        few = {n: picking.COST_OF_FEW_OUTCOMES / math.sqrt(rule_set.with_outcome[n]) for n in pool}
        total = {n: sum(map(worth, fitting[n])) - few[n] - understating(n) for n in pool}
        least = max(total.values()) - picking.NEARLY_EQUAL
        picked.append(
            min((n for n in pool if total[n] >= least), key=lambda n: abs(rate[n] - risk))
        )
        shown += fitting[picked[-1]]
    return picked


def test_bitmap_picking_equals_looking_at_each_rule():
    findings = example_findings()
    binning = findings.rule_set.binning
    explainer = Explainer(findings.rule_set, resolve(suggested_knowledge(binning), binning))
    rows = [*range(100), *range(100, 1_000, 20)]
    matches = findings.ranking.matches(findings.rule_set, findings.fit.model, rows)
    fitted = [row for row in range(len(rows)) if matches.fitting(row) & explainer.allowed]
    picked = [explainer.pick_rules(matches, row) for row in fitted]
    assert picked == [picked_slowly(explainer, matches, row) for row in fitted]
    assert min(map(len, picked)) < max(map(len, picked))


def test_a_patient_with_many_visits_is_told_of_the_narrowest_range():
    findings = example_findings()
    binning = findings.rule_set.binning
    explainer = Explainer(findings.rule_set, resolve(suggested_knowledge(binning), binning))
    row = int(findings.ranking.table.values["ed_visits"].argmax())
    matches = findings.ranking.matches(findings.rule_set, findings.fit.model, [row])
    *wider, narrowest = (item for item in binning.items_of["ed_visits"] if matches.with_item[item])
    assert wider
    assert narrowest in findings.rule_set.items_in(explainer.pick_rules(matches, 0)[0])
