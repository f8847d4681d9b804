from asthma_portal.programs.models import Role

NAMES = [
    "workbench",
    "faithfulness",
    "move",
    "history",
    "edit",
    "undo",
    "feature",
    "wording",
    "item",
]
NAMES += ["checks", "check", "library", "intervention", "rules", "rule", "blocks", "feedback"]
NAMES += ["publish", "models", "patients", "releases", "release", "release_patients", "reset"]
NAMES += ["file", "export", "release_export", "release_rules"]
ROLES = {f"curation:{name}": {Role.CLINICIAN} for name in NAMES}
