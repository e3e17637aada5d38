"""Amounts of money. They are whole cents or pence everywhere but in front of a person."""

from decimal import Decimal, InvalidOperation

from studyplatform.refusal import Refusal

SYMBOLS = {"GBP": "£", "USD": "$"}


def in_units(cents: int) -> str:
    """As a bonus line has it: 150 is `1.50`."""
    return f"{Decimal(cents) / 100:.2f}"


def in_words(cents: int, currency: str) -> str:
    amount = f"{Decimal(cents) / 100:,.2f}"
    return SYMBOLS[currency] + amount if currency in SYMBOLS else f"{amount} {currency}".strip()


def read_cents(text: object) -> int:
    """The cents in an amount such as `1.50` or `£1.50`."""
    try:
        cents = Decimal(str(text).strip().lstrip("£$")) * 100
        if 0 <= cents < 10**12 and cents == int(cents):
            return int(cents)
    except (InvalidOperation, ArithmeticError):
        pass
    raise Refusal(f"{str(text)[:30]!r} is not an amount. Write it with a point, such as 1.50.")
