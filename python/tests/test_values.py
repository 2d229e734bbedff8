import json
import random
from dataclasses import dataclass, field
from datetime import UTC, date, datetime
from decimal import Decimal
from enum import Enum
from functools import partial
from pathlib import Path
from typing import Literal, NamedTuple, TypedDict
from uuid import UUID

import pytest
from pydantic import BaseModel, Field, HttpUrl, SecretStr, field_validator

from countersign import CountersignError
from countersign.arguments import Arguments
from countersign.fields import pick_fields
from countersign.history import OPAQUE, file_piece, tool_piece
from countersign.transport import _encode
from countersign.values import exact_number, from_json, json_object, to_json


class Speed(Enum):
    SLOW = "slow"
    FAST = "fast"


class Point(NamedTuple):
    x: int
    on: date


class Price(TypedDict):
    amount: Decimal


@dataclass
class Line:
    price: Decimal
    tags: set[str] = field(default_factory=set)


class Mail(BaseModel):
    sender: str = Field(alias="from")
    link: HttpUrl | None = None
    bcc: list[str] = Field(default=["archive@example.com"], exclude=True)

    @field_validator("sender")
    @classmethod
    def lower(cls, sender):
        return sender.lower()


def over_the_wire(data):
    return json.loads(_encode(data), parse_float=exact_number)


@pytest.mark.parametrize(
    ("hint", "value"),
    [
        (int, 1234567890123456789012),
        (float, 2.0),
        (Decimal, Decimal("0.1234567890123456789012345")),
        (Decimal | None, Decimal("19.9")),
        (datetime, datetime(2027, 1, 2, 3, 4, 5, 6, UTC)),
        (list[UUID], [UUID(int=7)]),
        (dict[str, Speed], {"a": Speed.FAST}),
        (tuple[Path, bytes], (Path("a/b"), b"text")),
        (Literal["a", 1], 1),
        (Point, Point(1, date(2027, 1, 2))),
        (Price, {"amount": Decimal("1.5")}),
        (list[Line], [Line(Decimal("2.5"), {"b", "a"})]),
        (Mail, Mail(**{"from": "a@example.com", "link": "https://example.com/a"})),
    ],
)
def test_a_value_is_rebuilt_exactly_from_its_annotation(hint, value):
    rebuilt = from_json(over_the_wire(to_json(value)), hint)
    assert (rebuilt, type(rebuilt)) == (value, type(value))


def test_any_number_crosses_with_its_digits():
    rng = random.Random(1)
    for _ in range(2000):
        digits = rng.randrange(-(10 ** rng.randrange(1, 40)), 10 ** rng.randrange(1, 40))
        for value in (digits, Decimal(f"{digits}e{rng.randrange(-30, 30)}"), digits / 7):
            assert from_json(over_the_wire(to_json(value)), type(value)) == value


@pytest.mark.parametrize(
    "value",
    [
        float("nan"),
        Decimal("Infinity"),
        b"\xff",
        {1: "a"},
        object(),
        SecretStr("a"),
        iter([]),
        pytest.param(10**5000, id="long"),
    ],
)
def test_a_value_without_a_json_form_is_refused_by_name(value):
    with pytest.raises(CountersignError, match="/order/0"):
        json_object({"order": [value]}, "args")


def test_a_model_shows_all_that_it_holds_and_cannot_change_an_edit():
    mail = Mail(**{"from": "a@example.com"})
    assert to_json(mail)["bcc"] == ["archive@example.com"]
    for edit in ({"from": "B@example.com", "bcc": []}, {"from": "b@example.com"}):
        with pytest.raises(ValueError, match="would be changed"):
            from_json(edit, Mail, mail)
    assert from_json({"from": "b@example.com", "bcc": []}, like=mail).sender == "b@example.com"


def test_every_kind_of_parameter_is_shown_and_bound():
    def tool(db, a, /, b=2, *more: date, c=None, d="x", **rest):
        return db, a, b, more, c, d, rest

    arguments = Arguments(tool, ["db"])
    values, omitted = arguments.split(("db", 1, True, date(2027, 1, 2)), {"e": 5})
    args, like = arguments.submitted(values)
    assert args == {"a": 1, "b": True, "more": ["2027-01-02"], "d": "x", "e": 5}
    edit = {**args, "b": 1, "more": ["2027-01-03"]}
    result = arguments.bind(edit, like, omitted)()
    assert repr(result) == repr(("db", 1, 1, (date(2027, 1, 3),), None, "x", {"e": 5}))
    for bad in ({**args, "db": "other"}, {"a": 1, "b": 2}, {**args, "more": ["soon"]}):
        with pytest.raises(CountersignError, match="do not fit"):
            arguments.bind(bad, like, omitted)
    assert Arguments(partial(lambda a, db: 0, db=object())).submitted({"a": 1})[0] == {"a": 1}


def test_results_become_text_and_what_cannot_be_read_says_so():
    assert json.loads(tool_piece("t", [Line(Decimal("1.50"))])["content"]) == [{"price": "1.50", "tags": []}]
    assert tool_piece("t", {"a": float("nan")}) == {"content": "{'a': nan}", "source": "t"}
    assert [tool_piece("t", value)["media_type"] for value in (b"\xff", [iter([])])] == [OPAQUE, OPAQUE]
    assert file_piece("data:text/plain;base64,aGk=", "text/plain")["content"] == "hi"


def test_fields_cut_records_and_withhold_anything_else():
    assert pick_fields([Line(Decimal(1))], ["price"]) == [{"price": 1}]
    assert pick_fields('{"a": 1, "b": 2}', ["a"]) == '{"a":1}'
    with pytest.raises(CountersignError, match="withheld") as caught:
        pick_fields("secret", ["a"])
    assert caught.value.__context__ is None
