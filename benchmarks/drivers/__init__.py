"""Services, programs and users that benchmarks and tests drive the portal with."""
