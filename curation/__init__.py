"""The clinician's workbench: marks, interventions, wording and releases."""
