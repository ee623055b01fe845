"""A run's progress: a bar on a terminal, and otherwise a line now and then."""

import time

from tqdm import tqdm

EVERY_S = 30.0


class ProgressLog:
    """Silent unless `leads`."""

    def __init__(self, first_step: int, steps: int, leads: bool) -> None:
        self._bar = tqdm(
            initial=first_step, total=steps, unit="step", disable=None if leads else True, mininterval=1
        )
        self._steps, self._in_lines = steps, leads and self._bar.disable
        self._first: tuple[int, float] | None = None
        """The step and the time of the first line."""
        self._due_s = 0.0

    def step(self, step: int, loss: float) -> None:
        self._bar.set_postfix(loss=f"{loss:.3f}", refresh=False)
        self._bar.update()
        if self._in_lines and (now_s := time.monotonic()) >= self._due_s:
            first_step, first_s = self._first = self._first or (step, now_s)
            left_s = (now_s - first_s) * (self._steps - step) / max(1, step - first_step)
            left = f", {tqdm.format_interval(left_s)} left" if left_s else ""
            self.say(f"step {step} of {self._steps}: loss {loss:.3f}{left}")
            self._due_s = now_s + EVERY_S

    def say(self, line: str) -> None:
        with tqdm.external_write_mode():
            print(line, flush=True)

    def close(self) -> None:
        self._bar.close()
