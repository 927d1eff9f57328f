"""The methods by name."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from subtone.errors import UsageError
from subtone.imports import resolve

if TYPE_CHECKING:
    from subtone.learn.base import Learner

DEFAULT_METHOD = "guided"

# The estimator under subtone.learn, and the parameters that make it this method.
METHODS: dict[str, tuple[str, dict[str, Any]]] = {
    "guided": ("guided:GuidedClassifier", {}),
    "ssae": ("ssae:SSAEClassifier", {}),
    "ssae-skip": ("ssae:SSAEClassifier", {"skip": True}),
    "dnn": ("ssae:DNNClassifier", {}),
    "deep-ae": ("deep_autoencoder:DeepAutoencoderClassifier", {}),
    "mlp": ("perceptron:MLPClassifier", {}),
    "svm": ("svm:SVMClassifier", {}),
    "self-training": ("pool_labelling:SelfTrainingSVM", {}),
    "label-propagation": ("pool_labelling:LabelPropagationSVM", {}),
    "label-spreading": ("pool_labelling:LabelSpreadingSVM", {}),
    "dae-svm": ("code_svm:AutoencoderSVM", {}),
    "sparse-ae-svm": ("code_svm:AutoencoderSVM", {"autoencoder": "sparse"}),
    "wta-ae-svm": ("code_svm:AutoencoderSVM", {"autoencoder": "winner-take-all"}),
    "ssae-svm": ("code_svm:SSAESVM", {}),
    "ulsif-svm": ("ulsif:ULSIFSVM", {}),
}


def make_learner(method: str, params: Mapping[str, Any] | None = None, **context: Any) -> "Learner":
    """Build a method's estimator.

    ``params`` are the user's, and an unknown one is an error. ``context`` (such as
    ``random_state`` or ``device``) reaches only the estimators that have a use for it.
    """
    if method not in METHODS:
        raise UsageError(f"Unknown method {method!r}. Choose from: {', '.join(METHODS)}.")
    reference, preset = METHODS[method]
    learner = resolve(f"subtone.learn.{reference}")(**preset)
    known = learner.get_params(deep=False)
    params = params or {}
    if unknown := [name for name in params if name not in known]:
        raise UsageError(
            f"The method {method} has no parameter {unknown[0]!r}. It has: {', '.join(known)}."
        )
    for name, value in params.items():
        # To Python, and so to scikit-learn's validation, True is a whole number.
        if isinstance(value, bool) and not isinstance(known[name], bool):
            raise UsageError(f"The parameter {name!r} is not a switch, so it cannot be {value}.")
    context = {name: value for name, value in context.items() if name in known}
    learner.set_params(**{**context, **params})
    try:
        learner._validate_params()
    except ValueError as error:
        raise UsageError(str(error)) from error
    return learner
