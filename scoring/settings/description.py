"""Settings in a line, so that analyses can be told apart."""

from scoring.settings.analysis import ModelSettings, Settings, Targeting


def in_words(settings: Settings) -> str:
    """Describe the settings that differ from the defaults."""
    limits, model = settings.thresholds, settings.model
    parts = [
        ("the paper's settings", settings.paper or None),
        ("up to {} conditions", limits.max_items),
        ("commonality {:g}%", limits.min_commonality and 100 * limits.min_commonality),
        ("count {:,}", limits.min_count),
        ("confidence {:g}%", limits.min_confidence and 100 * limits.min_confidence),
        ("tau {:g}", limits.tau),
        ("a sample of {:,} rows", settings.sample_rows),
        ("allowed ranges only", settings.allowed_only or None),
        ("all features", model.top_features is None or None),
        ("top {} features", _changed(model, "top_features")),
        ("a {}-month outcome window", _changed(model, "outcome_months")),
        ("seed {}", _changed(model, "seed")),
        ("keeping {}", " and ".join(model.keep) or None),
        ("letting in {}", " and ".join(model.let_in) or None),
        ("with {}", " and ".join(source.site for source in model.sources) or None),
        ("method: {}", model.transfer),
        ("a second model for {}", model.targeting and _targets(model.targeting)),
    ]
    words = ", ".join(text.format(value) for text, value in parts if value is not None)
    return words[:1].upper() + words[1:] or "Default settings"


def _targets(targeting: Targeting) -> str:
    named = [*map(str, targeting.subgroups), *["the proposed subgroups"] * targeting.proposed]
    return " and ".join(named) + " (ratios by outcome)" * targeting.by_outcome


def _changed(model: ModelSettings, name: str) -> object:
    value = getattr(model, name)
    return None if value == getattr(ModelSettings, name) else value
