import numpy as np
import pytest
from numpy.testing import assert_allclose

from bagwise.checking.priors import priors


@pytest.mark.parametrize("kind", priors())
def test_a_table_is_the_evidence_and_the_networks_verdict(kind):
    prior, rng = priors()[kind], np.random.default_rng(0)
    evidence = rng.normal(size=(3, len(prior.evidence)))
    verdicts = [
        sum(worth * max(case @ weights + bias, 0) for *weights, bias, worth in prior.patterns)
        for case in evidence
    ]
    table = prior.table(dict(reversed(list(zip(prior.evidence, evidence.T, strict=True)))))
    assert_allclose(table, np.column_stack([evidence, verdicts]), atol=1e-3)
    assert_allclose(prior.weighing.score(table), np.add(verdicts, prior.weighing.bias), atol=1e-3)
