"""The check for packages that only one of our extras installs."""

from collections.abc import Iterable
from importlib.util import find_spec

from booststep_harness.errors import BoostStepError


def require_extra(
    extra: str,
    needed_by: str,
    packages: Iterable[str] = ("torch", "transformers"),
    alternative: str = "",
) -> None:
    if missing := [name for name in packages if not find_spec(name)]:
        raise BoostStepError(
            f"{needed_by} needs {', '.join(missing)}. Install the '{extra}' extra: "
            f"pip install '.[{extra}]' in a clone of booststep-harness. {alternative}".rstrip()
        )
