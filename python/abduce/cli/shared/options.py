"""Types for the numbers that several commands take."""

import argparse
import math
from fractions import Fraction


def share(text: str) -> Fraction:
    """An exact ratio from zero up, such as 0.05 or 1/20."""
    try:
        # An exponent such as 1e999999999 would take minutes to expand.
        value = (
            Fraction(text)
            if "/" in text or 0 < abs(float(text)) < math.inf
            else Fraction(float(text))
        )
    except (ValueError, ZeroDivisionError, OverflowError):
        value = Fraction(-1)
    if value < 0:
        raise argparse.ArgumentTypeError(f"{text!r} is not a share such as 0.05 or 1/20")
    return value


def seconds(text: str) -> float:
    if not 0 < (value := float(text)) < 1e6:
        raise argparse.ArgumentTypeError(f"{text!r} is not a number of seconds above zero")
    return value
