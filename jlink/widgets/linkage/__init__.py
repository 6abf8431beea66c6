"""Views of a linkage, and of the checks on it."""

from jlink.core.errors import JlinkError
from jlink.core.linkage import Linkage
from jlink.core.linkage.review.audit import Audit
from jlink.core.linkage.review.truth import Evaluation
from jlink.widgets.base import View
from jlink.widgets.linkage.checks import AuditView, EvaluationView
from jlink.widgets.linkage.explorer import LinkageView

VIEWS: dict[type, type[View]] = {Linkage: LinkageView, Audit: AuditView, Evaluation: EvaluationView}


def view(result: object) -> View:
    for kind, make in VIEWS.items():
        if isinstance(result, kind):
            return make(result)
    raise JlinkError(f"cannot show a {type(result).__name__}; show the linkage that it came from")
