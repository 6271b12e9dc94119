"""`--head none` for a classifier: its array is what the model gives, with any last sigmoid or softmax."""

from dataclasses import replace

from yolith.frontend.passes.draft import Draft
from yolith.frontend.passes.steps import Activate
from yolith.heads.none import NoHead
from yolith.ir.graph import Activation

SIGMOID = "Sigmoid"


def scores_as_array(draft: Draft, label: str, scoring: str | None) -> Draft:
    """`scoring` is the model's last step, by its name in ONNX. The core takes a sigmoid, and the host a softmax."""
    (logits,) = draft.head.outputs
    if scoring == SIGMOID:
        step = Activate(f"{logits}.sigmoid", (logits,), Activation("sigmoid"))
        return replace(draft, nodes=(*draft.nodes, step), head=NoHead((step.name,), [label]))
    return replace(draft, head=NoHead((logits,), [label], last_steps={label: scoring} if scoring else {}))
