from asthma_portal.programs.models import Role

NAMES = ["list", "cohort", "columns", "sample", "sample_dictionary"]
NAMES += ["upload", "preview", "outcome_values", "discard", "records", "extract"]
NAMES += ["sheet", "problems", "sample_records"]
NAMES += ["mapping", "mapping_file"]
ROLES = {f"cohorts:{name}": {Role.ADMIN} for name in NAMES}
