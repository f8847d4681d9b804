"""An analysis, stage by stage: fit, plan, mine, conclude."""
