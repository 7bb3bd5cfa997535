"""A progress bar that costs nothing when it is not shown."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def progress_bar(
    wanted: bool | None, epochs: int
) -> Iterator[Callable[[float, list[float]], None]]:
    """Gives a function to call with the epochs done and the losses so far.

    Unless `wanted` says otherwise, the bar appears after a second, in a terminal or a notebook.
    """
    watched = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
    if not (watched if wanted is None else wanted):
        yield lambda done, losses: None
        return

    from tqdm import tqdm

    layout = "{percentage:3.0f}%|{bar}| epoch {n:.0f}/{total} [{elapsed}<{remaining}{postfix}]"
    with tqdm(total=epochs, delay=0 if wanted else 1, bar_format=layout, miniters=0) as bar:

        def show(done: float, losses: list[float]) -> None:
            if losses:
                bar.set_postfix_str(f"loss {losses[-1]:.4g}", refresh=False)
            bar.n = done
            bar.update(0)

        yield show
