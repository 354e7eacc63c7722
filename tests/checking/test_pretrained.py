import numpy as np
import pytest
from numpy.testing import assert_allclose

from bagwise.checking.classifier import pretrained


@pytest.mark.parametrize("kind", pretrained())
def test_a_table_is_the_evidence_and_the_networks_verdict(kind):
    prior, rng = pretrained()[kind], np.random.default_rng(0)
    evidence = rng.normal(size=(3, len(prior.inputs)))
    verdicts = [
        sum(worth * max(case @ weights + bias, 0) for *weights, bias, worth in prior.units)
        for case in evidence
    ]
    table = prior.table(dict(reversed(list(zip(prior.inputs, evidence.T, strict=True)))))
    assert_allclose(table, np.column_stack([evidence, verdicts]), atol=1e-3)
    assert_allclose(prior.model.score(table), np.add(verdicts, prior.model.bias), atol=1e-3)
