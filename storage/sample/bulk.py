"""The sample's orders, and the long logs and test runs that follow from them. They are the same every time."""

from collections.abc import Mapping
from datetime import datetime, timedelta
from decimal import ROUND_HALF_UP, Decimal
from random import Random
from typing import NamedTuple

ORDERS, TESTED = 500, 250
PRICES = {"MUG-01": "8.95", "TIN-02": "7.50", "TEA-11": "4.35", "TEA-14": "6.15", "POT-03": "24.95", "SET-07": "31.45"}
PERCENT_OFF = {"": 0, "WELCOME10": 10, "WINTER15": 15, "TRADE25": 25}
VAT_PERCENT = {"AT": 20, "BE": 21, "DE": 19, "FR": 20, "IE": 23, "NL": 21}
_NOT_JSON = "TypeError: Object of type Decimal is not JSON serializable"
_TOO_MUCH = "AssertionError: assert Decimal('28.77') == Decimal('28.76')"
_QUOTE = "tests/test_checkout.py::test_quote_is_a_json_number"


class Order(NamedTuple):
    number: str
    country: str
    code: str
    items: str
    receipt: Decimal  # Rounded line by line.
    charged: Decimal  # Rounded once: the bug.
    logged: str


def orders(until: datetime) -> list[Order]:
    random, made = Random(9), []
    for index in range(ORDERS):
        country, code = random.choice(list(VAT_PERCENT)), random.choice(["", "", *PERCENT_OFF])
        bought = {sku: random.randint(1, 4) for sku in random.sample(list(PRICES), random.choice([1, 1, 2, 2, 3]))}
        factor = Decimal(100 - PERCENT_OFF[code]) * (100 + VAT_PERCENT[country]) / 10_000
        lines = [Decimal(PRICES[sku]) * count * factor for sku, count in bought.items()]
        items = " ".join(f"{sku}:{count}:{PRICES[sku]}" for sku, count in bought.items())
        receipt, charged = sum(map(_cents, lines), Decimal()), _cents(sum(lines, Decimal()))
        time = until - timedelta(seconds=(ORDERS - index) * 1_800 + random.randrange(1_500))
        made.append(Order(f"A{4100 + index}", country, code, items, receipt, charged, f"{time:%Y-%m-%d %H:%M:%S}"))
    return made


def data_files(made: list[Order]) -> dict[str, str]:
    table = ["order,country,code,items,receipt", *(",".join(map(str, order[:5])) for order in made)]
    return {"data/orders.csv": "\n".join(table) + "\n", "logs/payments.log": "\n".join(_log(made)) + "\n"}


def outputs(made: list[Order]) -> dict[str, str]:
    """By the names that the script uses."""
    wrong = [order for order in made if order.charged != order.receipt]
    differences = [f"{order.number} {order.country} receipt={order.receipt} charged={order.charged}" for order in wrong]
    cases = {f"tests/test_checkout.py::test_total_matches_receipt[{order.number}]": order for order in made[:TESTED]}
    passing = dict.fromkeys([*cases, _QUOTE], "")
    off = {name: f"AssertionError: assert '{o.charged}' == '{o.receipt}'" for name, o in cases.items() if o in wrong}
    mixed = "TypeError: unsupported operand type(s) for *: 'decimal.Decimal' and 'float'"
    added = {
        "tests/test_checkout.py::test_half_a_cent_rounds_up": "",
        "tests/test_refunds.py::test_full_refund_equals_the_charge": "",
        "tests/test_refunds.py::test_partial_refunds_add_up": _TOO_MUCH,
    }
    return {
        "orders": str(ORDERS),
        "wrong": str(len(wrong)),
        "payments": "\n".join(_log(made)[-400:]),
        "refunds": "\n".join(line for line in _log(made) if "refund" in line),
        "reconciled": "\n".join([*differences, f"{len(wrong)} of {ORDERS} orders differ from their receipt"]),
        "tests_mixing_types": _test_run(dict.fromkeys(passing, mixed)),
        "tests_off_by_a_cent": _test_run(passing | off | {_QUOTE: _NOT_JSON}),
        "tests_not_json": _test_run(passing | {_QUOTE: _NOT_JSON}),
        "tests_passing": _test_run(passing),
        "tests_refunding_too_much": _test_run(passing | added),
    }


def _cents(amount: Decimal) -> Decimal:
    return amount.quantize(Decimal("0.01"), ROUND_HALF_UP)


def _log(made: list[Order]) -> list[str]:
    lines = []
    for index, order in enumerate(made):
        lines.append(f"{order.logged} INFO charge order={order.number} amount={order.charged} EUR status=captured")
        if order.charged != order.receipt:
            lines.append(f"{order.logged} WARN order={order.number} does not match its receipt of {order.receipt} EUR")
        if index % 5 == 4:
            returned = made[index - 4]
            lines.append(f"{order.logged} INFO refund order={returned.number} amount={returned.charged} EUR")
    return lines


def _test_run(errors: Mapping[str, str]) -> str:
    """What `pytest -v` prints, given each test's error or an empty string."""
    failed = [f"FAILED {name} - {error}" for name, error in errors.items() if error]
    counts = {"failed": len(failed), "passed": len(errors) - len(failed)}
    outcome = ", ".join(f"{count} {word}" for word, count in counts.items() if count)
    lines = [" test session starts ".center(80, "="), f"collected {len(errors)} items", ""]
    for done, (name, error) in enumerate(errors.items(), 1):
        lines.append(f"{name} {'FAILED' if error else 'PASSED'} [{done * 100 // len(errors):3}%]")
    if failed:
        lines += ["", " short test summary info ".center(80, "="), *failed]
    return "\n".join([*lines, f" {outcome} in 0.34s ".center(80, "=")])
