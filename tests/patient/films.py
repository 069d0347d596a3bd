"""A film of a patient of whom everything is known."""

from datetime import date

from smearscan.app.case.absolute_counts import count_rules
from smearscan.app.case.requisition import read_requisition
from smearscan.app.case.review import Review
from tests.store.cases import make_case

TYPED = {
    "patient_name": "Müller|Zed, Zoë",
    "birth_date": "1961-03-14",
    "sex": "F",
    "collected": "2020-05-06 08:30",
    "requester": "Ward Seventeen",
    "clinical_details": "Pallor & bruising\nOn *methotrexate* #1",
    "wbc": "13.57",
    "rbc": "3.21",
    "haemoglobin": "97",
    "platelets": "234",
}


def film(path, erythroblasts=20, **changes):
    """52 neutrophils, 42 lymphocytes, 6 monocytes and 20 erythroblasts, by default."""
    requisition = read_requisition(TYPED | changes)
    rules = count_rules(requisition, path, date.today())
    make_case(path, requisition=requisition, count_rules=rules)
    with Review.open(path, "Reviewer A") as review:
        objects = review.objects
        review.relabel(
            objects.index[objects["label"] == "neutrophil"][:erythroblasts], "erythroblast"
        )
    return path
