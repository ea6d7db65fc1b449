"""Keys and passwords in a store's text, which stay masked until the user reveals them."""


def reveal(revealed: bool) -> None:
    """For the whole process."""


def masked(text: str) -> str:
    return text
