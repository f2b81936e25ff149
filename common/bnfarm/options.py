"""The base of every set of options that users give, by flag or by keyword."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Annotated, Any, Self, TypeVar

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    GetCoreSchemaHandler,
    ValidationError,
)
from pydantic_core import CoreSchema, core_schema

from bnfarm.errors import InputError, suggestion


class Options(BaseModel):
    """Validated, immutable options. A wrong one raises `InputError`.

    A field's `description` is the help of its flag, and its `title` the flag's placeholder.
    A field of tuples or of a dict makes a flag that can be repeated; `Names` takes commas.
    """

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        allow_inf_nan=False,
        coerce_numbers_to_str=True,
        defer_build=True,
    )

    def __init__(self, /, **options: Any) -> None:
        try:
            super().__init__(**options)
        except ValidationError as error:
            raise self._explained(error) from None

    @classmethod
    def take(cls, options: dict[str, Any]) -> Self:
        """Made from those of `options` that are its fields, which are removed from them."""
        return cls(**{name: options.pop(name) for name in cls.model_fields if name in options})

    @classmethod
    def _explained(cls, error: ValidationError) -> InputError:
        first = error.errors()[0]
        name = ".".join(str(part) for part in first["loc"] if isinstance(part, str))
        cause = first.get("ctx", {}).get("error")
        if isinstance(cause, InputError):
            return cause
        if first["type"] == "extra_forbidden":
            return InputError(f"there is no option {name!r}", suggestion(name, cls.model_fields))
        if first["type"] == "missing":
            return InputError(f"the option {name!r} is missing")
        return InputError(f"{name} cannot be {first['input']!r}", f"{first['msg']}.")


@dataclass(frozen=True, eq=False)
class OneOf:
    """Marks a text field as one of some names, in any letter case: `Annotated[str, OneOf(...)]`."""

    noun: str
    names: Collection[str]

    def __get_pydantic_core_schema__(
        self, source: Any, handler: GetCoreSchemaHandler
    ) -> CoreSchema:
        return core_schema.no_info_after_validator_function(self._chosen, handler(source))

    def _chosen(self, text: str) -> str:
        if text.lower() not in self.names:
            raise InputError(f"there is no {self.noun} {text!r}", suggestion(text, self.names))
        return text.lower()


def refuse_unknown(options: Iterable[str], *models: type[Options]) -> None:
    """Raise `InputError` for an option that is a field of none of the models."""
    known = [name for model in models for name in model.model_fields]
    for name in options:
        if name not in known:
            raise InputError(f"there is no option {name!r}", suggestion(name, known))


def _split_names(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    import csv

    # As a CSV row, so that a name with a comma in it can be quoted.
    row = next(csv.reader(value.splitlines(), skipinitialspace=True), [])
    return [name.strip() for name in row if name.strip()]


def _listed(value: Any) -> Any:
    return [value] if isinstance(value, str | int | float) else value


T = TypeVar("T")

Several = Annotated[tuple[T, ...], BeforeValidator(_listed)]
"""A list, or one text that stands for a list of one. Its flag can be repeated."""

COMMA_SEPARATED = BeforeValidator(_split_names)

Names = Annotated[tuple[str, ...], COMMA_SEPARATED]
"""A list of names, or one text with commas between them."""

Seed = Annotated[int, Field(ge=0, lt=2**63, description="The same seed gives the same result.")]
