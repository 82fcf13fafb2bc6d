import os

import pytest
from hypothesis import HealthCheck, settings

import tilereduce

os.environ.setdefault("JAX_PLATFORMS", "cpu")

settings.register_profile("seeded", derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def default_settings():
    yield
    tilereduce.set_num_threads(0)
    tilereduce.set_isa(None)
