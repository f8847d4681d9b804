"""The care pages. They read patients only through `care.patients.reading`."""
