"""A logistic regression as an equation that can be printed."""

import pandas as pd
from sklearn.pipeline import Pipeline


def logistic_equation(pipeline: Pipeline) -> pd.DataFrame | None:
    """The terms in raw units. It is None unless the model is linear in them."""
    *steps, encoder, classifier = (step for _, step in pipeline.steps)
    if not (
        hasattr(classifier, "linear_terms") and all(hasattr(step, "rescaling") for step in steps)
    ):
        return None
    intercept, coefficients = classifier.linear_terms()
    weights = dict(zip(encoder.names_, coefficients, strict=True))
    for step in reversed(steps):
        for name, (factor, shift) in step.rescaling().items():
            if name in weights:
                intercept += weights[name] * shift
                weights[name] *= factor
    terms = {"term": ["(intercept)", *weights], "coefficient": [intercept, *weights.values()]}
    return pd.DataFrame(terms)
