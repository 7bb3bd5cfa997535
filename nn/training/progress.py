"""A progress bar that costs nothing when it is not shown."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def progress_bar(
    wanted: bool | None, epochs: int, losses: list[float]
) -> Iterator[Callable[[float], None]]:
    """Gives a function to call with the epochs done. The bar shows the latest of `losses`.

    Unless `wanted` says otherwise, the bar appears after a second, in a terminal or a notebook.
    """
    is_watched = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
    is_shown = is_watched if wanted is None else wanted
    if not is_shown:
        yield lambda done: None
        return

    from tqdm import tqdm

    layout = "{percentage:3.0f}%|{bar}| epoch {n:.0f}/{total} [{elapsed}<{remaining}{postfix}]"
    with tqdm(total=epochs, delay=0 if wanted else 1, bar_format=layout, miniters=0) as bar:

        def show(done: float) -> None:
            if losses:
                bar.set_postfix_str(f"loss {losses[-1]:.4g}", refresh=False)
            bar.n = done
            bar.update(0)

        yield show
