"""Settings for property tests that are quick and give the same examples on every run."""

from hypothesis import HealthCheck, settings


def seeded(examples):
    quiet = list(HealthCheck)
    return settings(max_examples=examples, derandomize=True, database=None, deadline=None, suppress_health_check=quiet)
