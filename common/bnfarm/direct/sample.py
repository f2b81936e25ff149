"""The options of drawing cases from a network."""

from pydantic import Field

from bnfarm.model.evidence_spec import EvidenceSpec
from bnfarm.options import Seed


class SampleSpec(EvidenceSpec):
    rows: int = Field(ge=1, description="How many cases to draw.")
    seed: Seed = 0
