"""CDS Hooks: the card that an EHR shows in a patient's chart, and the admin's pages for it."""
