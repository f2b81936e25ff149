"""The options of drawing cases from a network."""

from pydantic import Field

from bnfarm.options import Options, Seed


class SampleSpec(Options):
    rows: int = Field(ge=1, description="How many cases to draw.")
    seed: Seed = 0
