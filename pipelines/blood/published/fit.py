"""Fitting the paper's classifiers with its settings, and turning them into plain arrays."""

import warnings

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import StratifiedKFold, cross_val_predict
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler
from sklearn.svm import SVC

from smearscan.pipelines.blood.published.classifiers import SVM_DEGREE
from smearscan.pipelines.field import Image

PAPER_EPOCHS = 8333
FOLDS = 10
_RATES = np.linspace(0.002, 0.0001, 13)


def support_vector_machine(kernel: str = "poly") -> SVC:
    return SVC(kernel=kernel, degree=SVM_DEGREE, gamma=1, C=1, tol=0.001, shrinking=True)


def cross_validated(kernel: str, features: Image, is_blast: Image) -> Image:
    """Each cell's call by an SVM fitted, scaling too, on the other nine tenths."""
    model = make_pipeline(MinMaxScaler(clip=True), support_vector_machine(kernel))
    folds = StratifiedKFold(FOLDS, shuffle=True, random_state=0)
    return np.asarray(cross_val_predict(model, features, is_blast, cv=folds))


def fit_published(features: Image, is_blast: Image, epochs: int = PAPER_EPOCHS) -> dict[str, Image]:
    scaler = MinMaxScaler().fit(features)
    scaled = scaler.transform(features)
    svm = support_vector_machine().fit(scaled, is_blast)
    network = _network(scaled.astype(np.float32), is_blast, epochs)
    return {
        "lowest": scaler.data_min_,
        "span": 1 / scaler.scale_,
        "support": svm.support_vectors_,
        "dual": svm.dual_coef_[0],
        "intercept": svm.intercept_,
        **{f"weights{layer}": each for layer, each in enumerate(network.coefs_)},
        **{f"bias{layer}": each for layer, each in enumerate(network.intercepts_)},
    }


def _network(scaled: Image, is_blast: Image, epochs: int) -> MLPRegressor:
    """scikit-learn has no falling rate with a set end, so the rate is lowered in stages."""
    stage_epochs = max(1, epochs // len(_RATES))
    network = MLPRegressor(
        hidden_layer_sizes=(400, 200),
        activation="logistic",
        solver="sgd",
        alpha=0,
        max_iter=stage_epochs,
        n_iter_no_change=epochs + 1,
        warm_start=True,
        random_state=0,
    )
    one_hot = np.column_stack([~is_blast, is_blast]).astype(np.float32)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        for rate in _RATES:
            network.set_params(learning_rate_init=rate).fit(scaled, one_hot)
    return network
