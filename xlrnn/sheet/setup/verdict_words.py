"""A verdict in words or marks, such as ○ or ×, which counts as 1 or 0."""

import re
import unicodedata

_RIGHT = re.compile(r"[○◯〇◎⭕✓✔✅正合]|一致|当た?り|あたり|\b(o|ok|yes|right|correct|true|hit|pass|good|match)\b")
_WRONG = re.compile(
    r"^$|[×✕✖✗✘❌不未非誤違]|はずれ|外れ|ハズレ|ない|せず|n['’]t"
    r"|\b(x|ng|not?|wrong|incorrect|false|miss|fail|bad|error|mismatch)\b"
)


def counted(value: object) -> object:
    """1 or 0 for a verdict. Anything else stays as it is."""
    if type(value) is not str:
        return value
    text = unicodedata.normalize("NFKC", value).casefold().strip()
    if _WRONG.search(text):
        return 0.0
    return 1.0 if _RIGHT.search(text) else value
