"""Linear models: the last layer of a convolutional network, and the baseline that any network should beat."""

from typing import NamedTuple

import numpy as np

_PENALTIES = np.logspace(-4, 1, 11)  # for each feature


class Linear(NamedTuple):
    weights: np.ndarray
    bias: np.ndarray

    def __call__(self, features: np.ndarray) -> np.ndarray:
        return features @ self.weights + self.bias


def softmax(scores: np.ndarray) -> np.ndarray:
    odds = np.exp(scores - scores.max(axis=-1, keepdims=True))
    return odds / odds.sum(axis=-1, keepdims=True)


def ridge(features: np.ndarray, targets: np.ndarray) -> Linear:
    """The penalty is chosen by leaving each case out in turn."""
    centre, mean = features.mean(axis=0), targets.mean(axis=0)
    left, strengths, right = np.linalg.svd(features - centre, full_matrices=False)
    projected = left.T @ (targets - mean)

    def left_out_errors(penalty: float) -> np.ndarray:
        kept = strengths**2 / (strengths**2 + penalty)
        leverage = left**2 @ kept + 1 / len(features)
        return (targets - mean - (left * kept) @ projected) / np.maximum(1 - leverage, 1e-12)[:, None]

    penalty = min(_PENALTIES * features.shape[1], key=lambda penalty: np.square(left_out_errors(penalty)).sum())
    weights = (right.T * (strengths / (strengths**2 + penalty))) @ projected
    return Linear(weights, mean - centre @ weights)


def logistic(features: np.ndarray, classes: np.ndarray) -> Linear:
    """Multinomial logistic regression, with half the sum of the squared weights added to the cross-entropy."""
    from scipy.optimize import minimize

    wanted = classes[:, None] == np.arange(classes.max() + 1)

    def unpacked(flat: np.ndarray) -> Linear:
        rows = flat.reshape(-1, wanted.shape[1])
        return Linear(rows[1:], rows[0])

    def loss_and_gradient(flat: np.ndarray) -> tuple[float, np.ndarray]:
        model = unpacked(flat)
        probabilities = softmax(model(features))
        errors = probabilities - wanted
        loss = -np.log(probabilities[wanted] + 1e-300).sum() + np.square(model.weights).sum() / 2
        return loss, np.vstack([errors.sum(axis=0), features.T @ errors + model.weights]).ravel()

    start = np.zeros((features.shape[1] + 1) * wanted.shape[1])
    return unpacked(minimize(loss_and_gradient, start, jac=True, method="L-BFGS-B", options={"maxiter": 200}).x)
