"""Writes the sections from the raw history."""

from ninefold.summary.material import Material, Summary
from ninefold.text import quote


def summarise(material: Material) -> Summary:
    words = "\n".join(f"#{row.number}\n{quote(row.said)}" for row in material.history if row.said)
    pins = "\n".join(f"- Pinned:\n{quote(pin.text)}" for pin in material.pins)
    return Summary([{"All user instructions": words, "Constraints": pins}.get(title, "") for title in material.titles])
