"""Text for people to read, with nothing in it that a terminal would obey."""


class _Escapes(dict[int, str]):
    def __missing__(self, code: int) -> str:
        character = chr(code)
        self[code] = escape = character if character.isprintable() else character.encode("unicode_escape").decode()
        return escape


def printable(text: str, keep: str = "") -> str:
    """Control and direction characters become escapes, but for those in `keep`."""
    if text.replace(keep[:1], "").isprintable():
        return text
    return text.translate(_Escapes({ord(each): each for each in keep}))


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"
