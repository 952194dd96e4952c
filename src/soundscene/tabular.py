"""Results that show as tables in a notebook, and convert to data frames."""

from html import escape
from typing import Any

from soundscene.errors import SoundsceneError

MOST_ROWS_SHOWN = 60


class Tabular:
    def records(self) -> list[dict[str, Any]]:
        """One dictionary for each row."""
        raise NotImplementedError

    def _caption(self) -> str:
        return ""

    def to_frame(self) -> Any:
        """The rows as a pandas DataFrame."""
        try:
            import pandas
        except ImportError as error:
            raise SoundsceneError("to_frame needs pandas. Run: pip install pandas") from error
        return pandas.DataFrame(self.records())

    def _repr_html_(self) -> str:
        def cell(tag: str, value: object) -> str:
            text = f"{value:.3f}" if isinstance(value, float) else "" if value is None else value
            return f"<{tag}>{escape(str(text))}</{tag}>"

        records = self.records()
        rows = ["".join(cell("th", name) for name in records[0])] if records else []
        rows += ["".join(cell("td", v) for v in r.values()) for r in records[:MOST_ROWS_SHOWN]]
        if len(records) > MOST_ROWS_SHOWN:
            rows.append(cell("td", f"and {len(records) - MOST_ROWS_SHOWN:,} more"))
        body = "".join(f"<tr>{row}</tr>" for row in rows)
        return f"<table>{cell('caption', self._caption())}{body}</table>"
