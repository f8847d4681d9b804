"""Each write to a patient's record or to the worklist, as one verb."""
