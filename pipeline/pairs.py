"""The `name=value|name=value` text in which attributes and placements are stored."""

import polars as pl


def pairs(values: dict[str, pl.Expr]) -> pl.Expr:
    """Join the values that are not NULL, in name order. NULL when there are none."""
    joined = pl.concat_str(
        [
            pl.lit(f"{name}=")
            + values[name].cast(pl.String).str.replace_all("|", "/", literal=True)
            for name in sorted(values)
        ]
        or [pl.lit("")],
        separator="|",
        ignore_nulls=True,
    )
    return pl.when(joined != "").then(joined)


def value_in(text: pl.Expr, name: str) -> pl.Expr:
    """One value of such a text, or NULL."""
    return text.str.extract(rf"(?:^|\|){name}=([^|]*)")


def parse_pairs(text: str | None) -> dict[str, str]:
    return dict(pair.split("=", 1) for pair in text.split("|")) if text else {}
